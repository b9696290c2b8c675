# shellcheck shell=bash
#
# provide.sh
#	Functions, for the other scripts, that bring in what a Debian machine lacks.
#
# Ordinary packages are installed, or unpacked into a private folder if that is
# not permitted.  PostgreSQL's are only ever unpacked: installing them would
# create a cluster, or upgrade and restart one.
#
#   PLANETREE_CACHE  the private folder (default: ~/.cache/planetree, and
#                    /var/cache/planetree for root)

if [ -z "${PLANETREE_CACHE:-}" ]; then
	if [ "$(id -u)" = 0 ]; then
		PLANETREE_CACHE=/var/cache/planetree
	elif [ -w "${HOME:-}" ]; then
		PLANETREE_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/planetree
	else
		PLANETREE_CACHE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/cache
	fi
fi
export PLANETREE_CACHE
unpacked=$PLANETREE_CACHE/root

# Under root, what is unpacked and copied is then read by another user.
umask 022

# prepend VARIABLE DIRECTORY...
prepend() {
	local variable=$1 dir
	for dir in "${@:2}"; do
		if [ -d "$dir" ] && [[ ":${!variable:-}:" != *":$dir:"* ]]; then
			export "$variable=$dir${!variable:+:${!variable}}"
		fi
	done
}

use_unpacked() {
	prepend PATH "$unpacked/usr/bin"
	prepend LD_LIBRARY_PATH "$unpacked"/{,usr/}lib/*-linux-gnu*
	prepend LIBRARY_PATH "$unpacked"/usr/lib/*-linux-gnu*
	prepend C_INCLUDE_PATH "$unpacked"/usr/include{,/*-linux-gnu*}
	# The C++ library's headers must end up before the C library's, which they wrap.
	prepend CPLUS_INCLUDE_PATH "$unpacked"/usr/include{,/*-linux-gnu*,{/*-linux-gnu*,}/c++/*}
	prepend PERL5LIB "$unpacked"/usr/{share,lib/*}/{perl5,perl/*,perl5/*.*}
}

# apt-get, with package lists and downloads of its own, so it needs no privilege.
private_apt() {
	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian. Install gcc, make, Perl's IPC::Run and PostgreSQL" \
			"15 to 18 with its headers, and set PG_CONFIG." >&2
		exit 1
	fi
	mkdir -p "$PLANETREE_CACHE"/apt/{lists,archives}/partial
	apt-get -qq -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State::Lists="$PLANETREE_CACHE/apt/lists" \
		-o Dir::Cache="$PLANETREE_CACHE/apt" "$@" >&2
}

# unpack PACKAGE...
#	Unpack these, their missing dependencies, and whatever else was downloaded.
unpack() {
	local deb link
	echo "Unpacking $* into $unpacked" >&2
	private_apt install --download-only --reinstall --no-install-recommends "$@"
	mkdir -p "$unpacked/.packages"
	for deb in "$PLANETREE_CACHE"/apt/archives/*.deb; do
		# The C library must stay the one that matches the system's loader.
		[[ $deb == */libc6_* || $deb == */libc-bin_* ]] || dpkg-deb -x "$deb" "$unpacked"
		touch "$unpacked/.packages/$(dpkg-deb -f "$deb" Package)"
		rm "$deb"
	done

	# Links and linker scripts name files where they would have been installed.
	find "$unpacked/usr/lib" -xtype l -name '*.so' | while read -r link; do
		ln -sfn "$(realpath -m "$link" | sed "s|^$unpacked||")" "$link"
	done
	find "$unpacked/usr/lib" -type f -name libc.so \
		-exec sed -i 's|/[^ ]*/libc_nonshared|libc_nonshared|' {} +

	# An unpacked g++ looks beside itself for the files that an installed gcc brought.
	if [ -d "$unpacked/usr/lib/gcc" ] && [ -d /usr/lib/gcc ]; then
		cp -rsn /usr/lib/gcc "$unpacked/usr/lib" || true
	fi
	use_unpacked
}

# provide_packages PACKAGE...
provide_packages() {
	local package missing=() sudo=()
	command -v dpkg-query >/dev/null || return 0
	for package; do
		[ -e "$unpacked/.packages/$package" ] ||
			[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>&1) == installed* ]] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	[ "$(id -u)" = 0 ] || sudo=(sudo -n)
	if "${sudo[@]}" apt-get -qq update >/dev/null 2>&1; then
		echo "Installing ${missing[*]}" >&2
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
			apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
	else
		private_apt update
		unpack "${missing[@]}"
	fi
}

# Provide what planetree_nav needs.  It is optional, so if that fails, make will say so.
provide_recast() {
	[ "${WITH_NAV:-}" = no ] || (provide_packages g++ librecast-dev) || true
	use_unpacked
}

# find_data CHECKOUT
#	Set PLANETREE_DATA, unless the user has, if there is data beside the checkout.
find_data() {
	if [ -z "${PLANETREE_DATA:-}" ] && [ -d "$1/../shared/data" ]; then
		PLANETREE_DATA=$(cd "$1/../shared/data" && pwd)
		export PLANETREE_DATA
	fi
}

# find_postgres PG_CONFIG...
#	Print the last one that has a supported server and its headers.
find_postgres() {
	local pg_config found=
	for pg_config; do
		if [[ $("$pg_config" --version 2>/dev/null) == "PostgreSQL "1[5-8]* ]] &&
			[ -x "$("$pg_config" --bindir)/postgres" ] &&
			[ -e "$("$pg_config" --includedir-server)/postgres.h" ]; then
			found=$pg_config
		fi
	done
	[ -n "$found" ] && echo "$found"
}

# Print the pg_config of Debian's PostgreSQL, unpacking one if need be.
debian_postgres() {
	local major
	find_postgres {"$unpacked",}/usr/lib/postgresql/*/bin/pg_config && return
	private_apt update
	major=$(apt-cache -o Dir::State::Lists="$PLANETREE_CACHE/apt/lists" \
		-o Dir::Cache="$PLANETREE_CACHE/apt" depends postgresql |
		sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')

	# The headers come alone, without the LLVM toolchain they depend on.
	(cd "$PLANETREE_CACHE/apt/archives" && private_apt download "postgresql-server-dev-$major")
	unpack "postgresql-$major" "postgresql-client-$major" libpq5
	find_postgres "$unpacked/usr/lib/postgresql/$major/bin/pg_config"
}

# Set PG_CONFIG, unless the user has, and provide a compiler.
provide_postgres() {
	provide_packages gcc libc6-dev make
	if [ -z "${PG_CONFIG:-}" ]; then
		PG_CONFIG=$(find_postgres pg_config) || true
	elif ! find_postgres "$PG_CONFIG" >/dev/null; then
		echo "PG_CONFIG=$PG_CONFIG is not PostgreSQL 15 to 18 with a server and its headers." >&2
		exit 1
	fi
	[ -n "$PG_CONFIG" ] || PG_CONFIG=$(set -e && debian_postgres)
	export PG_CONFIG
	use_unpacked
}

use_unpacked
