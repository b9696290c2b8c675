# The programs of docs/clients.md run as they stand, and print what it says.
use strict;
use warnings;
use Cwd;
use Markdown;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

my $python     = '/usr/bin/python3';
my $jdbc       = '/usr/share/java/postgresql.jar';
my $modules    = getcwd() . '/examples/game/node_modules';
my $dir        = PostgreSQL::Test::Utils::tempdir();
my @blocks     = code_blocks('docs/clients.md');
my ($setup)    = grep { $_->{language} eq 'sql' } @blocks;
my ($expected) = grep { $_->{language} eq 'text' } @blocks;

# JDBC has no Unix sockets.
my $node = start_node('clients');
$node->append_conf('postgresql.conf', "listen_addresses = '127.0.0.1'");
$node->restart;
$node->safe_psql('postgres', 'CREATE EXTENSION planetree');

my $user = $node->safe_psql('postgres', 'SELECT current_user');
local @ENV{qw(PGHOST PGPORT PGUSER PGDATABASE)} = ($node->host, $node->port, $user, 'postgres');

sub check_client
{
	my ($file, $runner, @arguments) = @_;

	$node->safe_psql('postgres', "DROP TABLE IF EXISTS entities; $setup->{code}");
	append_to_file("$dir/$file", client_program($file));
	is(output_of(@$runner, "$dir/$file", @arguments) . "\n",
		$expected->{code}, 'it prints as shown');
	is(
		$node->safe_psql('postgres', 'SELECT pos FROM entities ORDER BY id'),
		"overworld(3,4,0)\noverworld(6,8,0)\n\"dark cave\"(1.5,2.5,-3)",
		'it moved the rows'
	);
	is($node->safe_psql('postgres', 'SELECT scans > 0, fallback_scans FROM planemaps'),
		't|0', 'the trees answered');
	return;
}

subtest 'Node' => sub {
	need('Node, and "npm ci" in examples/game', on_path('node') && -d "$modules/pg");
	symlink $modules, "$dir/node_modules" or die "could not link $modules: $!";
	check_client('client.mjs', ['node']);
};

subtest 'Python' => sub {
	need('python3-psycopg', -x $python && run_log([ $python, '-c', 'import psycopg' ]));
	check_client('client.py', [$python]);
};

subtest 'Java' => sub {
	need('a JDK and libpostgresql-jdbc-java', on_path('javac') && -e $jdbc);
	check_client(
		'Client.java',
		[ 'java', '-cp', $jdbc ],
		"jdbc:postgresql://127.0.0.1:$ENV{PGPORT}/postgres?user=$user"
	);
};

done_testing();
