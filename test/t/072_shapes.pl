# Shapes beside PostGIS, packets through the manual's decoder, and both on real worlds.
use strict;
use warnings FATAL => 'all';

use Markdown;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

my $node = start_node('shapes');

sub query
{
	return $node->safe_psql('postgres', "SET jit = off; SELECT FROM setseed(0.5); $_[0]") =~
	  s/\A\n+//r;
}

query("CREATE EXTENSION planetree;\n" . slurp_file('test/lib/shape_oracle.sql'));

subtest 'PostGIS' => sub {
	need('PostGIS', -e pg_config('--sharedir') . '/extension/postgis.control');
	query('CREATE EXTENSION postgis');

	is(
		query(
			q{
		WITH outline AS MATERIALIZED (
			SELECT c, o::geometry AS g, planeshape_prism('w', o, -1, 2) AS shape
			  FROM unnest('{"w(0,0)","w(400000,5000000)"}'::planeitem[]) c,
				   unnest('{4,5,8,9,30,64,65,600}'::int[]) corners, shapes.outline(c, 10, corners) o
		), probe AS MATERIALIZED (
			SELECT g, shape, shapes.near(c, 14) AS p FROM outline, generate_series(1, 300)
		)
		SELECT count(*), count(*) FILTER (WHERE ours = 0) > 100, max(abs(ours - sqrt(flat ^ 2 + dz ^ 2))) < 1e-8,
			   bool_and(planeshape_contains(shape, p) = (ST_Intersects(g, point) AND dz = 0))
		  FROM probe, ST_MakePoint(planeitem_x(p), planeitem_y(p)) point, ST_Distance(g, point) flat,
			   greatest(-1 - planeitem_z(p), planeitem_z(p) - 2, 0) dz, planeshape_distance(shape, p) ours}
		),
		'4800|t|t|t',
		'distances to prisms agree'
	);

	# On a small grid, outlines often touch themselves, and points often lie on edges.
	is(
		query(
			q{
		CREATE FUNCTION try_prism(o polygon) RETURNS planeshape LANGUAGE plpgsql AS $$
		BEGIN
			RETURN planeshape_prism('w', o);
		EXCEPTION WHEN invalid_parameter_value THEN
			RETURN NULL;
		END $$;
		WITH outline AS MATERIALIZED (
			SELECT string_agg(point(floor(random() * 5), floor(random() * 5))::text, ',')::polygon AS o
			  FROM generate_series(1, 1000) n, generate_series(1, 4 + n % 4) GROUP BY n
		)
		SELECT count(shape) BETWEEN 100 AND 900, bool_and((shape IS NOT NULL) = ST_IsValid(o::geometry, 0)),
			   bool_and((SELECT bool_and(planeshape_contains(shape, planeitem('w', x, y)) =
										 ST_Intersects(o::geometry, ST_MakePoint(x, y)))
						   FROM generate_series(0, 4) x, generate_series(0, 4) y WHERE shape IS NOT NULL))
		  FROM outline, try_prism(o) shape}
		),
		't|t|t',
		'the same outlines are valid, and hold the same points'
	);
};

# Each tick edits some rows and prints a packet, and where the server has each member from then on.
my $TICKS = q{
	CREATE FUNCTION pg_temp.ticks() RETURNS SETOF json LANGUAGE plpgsql AS $$
	DECLARE
		w record;
		known bigint[];
	BEGIN
		FOR t IN 1..40 LOOP
			UPDATE actor SET pos = EDIT, stamp = t WHERE random() < 0.1;
			DELETE FROM actor WHERE random() < 0.005;
			SELECT * INTO w FROM planemap_watch(shapes.draw('w(0,0)', 40), known, at => t, since => t - 1,
												margin => 20, after => t - 1.5, pack => true);
			known = w.members;
			RETURN NEXT json_build_object('at', t, 'packet', encode(w.packet, 'hex'), 'places', ARRAY(
				SELECT jsonb_build_array(id::text, time, planemotion_at(pos::planemotion, time)::text)
				  FROM actor, unnest(ARRAY[t - 1.5, t, t + 0.1, t + 77.7]::float8[]) time WHERE id = ANY (known)));
		END LOOP;
	END $$;
	SELECT json_agg(tick) FROM pg_temp.ticks() tick};

my $CLIENT = <<'JS';
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { applyPacket, positionAt } from "./packet.mjs";

const rows = new Map();
let compared = 0;
for (const { at, packet, places } of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  assert.equal(applyPacket(rows, Buffer.from(packet, "hex")), at);
  assert.deepEqual(new Set(rows.keys()), new Set(places.map(([id]) => BigInt(id))));
  for (const [id, time, item] of places) {
    assert.deepEqual(positionAt(rows.get(BigInt(id)), time), item.slice(2, -1).split(",").map(Number));
    compared++;
  }
}
assert.throws(() => applyPacket(rows, new Uint8Array(24).fill(2)), /version/);
console.log(compared > 2000);
JS

subtest 'the decoder in the manual' => sub {
	need('Node', on_path('node'));
	my $dir       = PostgreSQL::Test::Utils::tempdir();
	my ($decoder) = grep { $_->{language} eq 'js' } code_blocks('docs/watches.md');
	my $goal      = q{shapes.near('w(0,0)', 50)};
	my %edits     = (
		planeitem   => $goal,
		planemotion => qq{CASE floor(random() * 4)
			WHEN 0 THEN planemotion_redirect(pos, t, $goal, 7, keep => 9)
			WHEN 1 THEN planemotion_record(pos, t, $goal, id & 1, keep => 9)
			WHEN 2 THEN planemotion_stop(pos, t + 0.3, keep => 9, at => t)
			ELSE planemotion_then(pos, planemotion_along(ARRAY[$goal, $goal, $goal], t + 1, 40, true), 9, t) END}
	);

	append_to_file("$dir/packet.mjs", $decoder->{code});
	append_to_file("$dir/client.mjs", $CLIENT);
	for my $type (sort keys %edits)
	{
		query(
			qq{CREATE TABLE actor (id bigint PRIMARY KEY, pos $type, stamp int DEFAULT 0);
			   SELECT planemap_track('actor', 'pos', stamp => 'stamp');
			   INSERT INTO actor SELECT (i - 50) * 100000000000000003, $goal FROM generate_series(1, 100) i}
		);
		append_to_file("$dir/$type.json", query($TICKS =~ s/EDIT/$edits{$type}/r));
		is(output_of('node', "$dir/client.mjs", "$dir/$type.json"),
			'true', "a client has the server's members and positions, on a map of $type");
		query('DROP TABLE actor');
	}
};

for my $file (defined $ENV{PLANETREE_DATA} ? glob "'$ENV{PLANETREE_DATA}'/*.csv" : ())
{
	my ($name) = $file =~ m{([^/]*)$};
	my $quoted = $file =~ s/'/''/gr;
	my %places = (
		items   => 'home',
		motions => q{CASE WHEN id % 3 = 0 THEN home::planemotion ELSE planemotion_along(
			ARRAY[home, shapes.near(home, 200), shapes.near(home, 200)], id % 20, 30, id % 3 = 1) END}
	);

	query(
		qq{CREATE TABLE spawn (id bigint, plane text, x float8, y float8, z float8);
		   \\copy spawn FROM '$quoted' (FORMAT csv, HEADER)}
	);
	my $per_plane = query('SELECT 1 + 60 / count(DISTINCT plane) FROM spawn');
	for my $kind (sort keys %places)
	{
		is(
			query(
				qq{CREATE TABLE e AS
				   SELECT id, $places{$kind} AS pos, id % 4 AS reach, id % 9 - 1 AS layers, id % 7 AS stamp
					 FROM spawn, planeitem(plane, x, y, z) home;
				   ALTER TABLE e ADD PRIMARY KEY (id);
				   SELECT FROM planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp');
				   CALL shapes.ask($per_plane);
				   TABLE shapes.verdict;
				   SELECT bool_and(scans > 0), sum(fallback_scans) FROM planemaps;
				   DROP TABLE e}
			),
			"|t\nt|0",
			"$name: the trees are exact for $kind"
		);
	}
	query('DROP TABLE spawn');
}

done_testing();
