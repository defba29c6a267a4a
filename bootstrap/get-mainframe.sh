#!/bin/sh
# Installs, upgrades or repairs mainframe for this user. It fetches and checks one archive, then hands
# over to mainframe, which validates and places it. The body is one block, so a cut-off copy runs nothing.
{
set -eu

usage='usage: sh get-mainframe.sh --release-version X.Y.Z --from DIR|URL [--bin-dir DIR] [--public-key KEY]
         [--ca-file PEM] [--proxy URL] [--allow-downgrade] [--health-timeout TIME] [--json]'

# Names from outside never reach the terminal as control characters.
say() { printf '%s\n' "$1" | tr -d '\000-\011\013-\037\177' >&2; }
fail() { say "error[$1]: $2"; exit 1; }
misuse() { say "error[usage]: $1"; say "$usage"; exit 2; }
has() { command -v "$1" >/dev/null 2>&1; }

sha256() {
    if has sha256sum; then sha256sum; elif has shasum; then shasum -a 256; else openssl dgst -sha256 -r; fi |
        cut -c 1-64
}

# The system shell's ELF interpreter decides the libc; which tools are installed does not.
platform() {
    case $(uname -m) in
        x86_64 | amd64) cpu=x64 ;;
        aarch64 | arm64) cpu=arm64 ;;
        *) fail platform-unsupported "there is no release for $(uname -m)" ;;
    esac
    case $(uname -s) in
        Darwin) echo "darwin-$cpu"; return ;;
        Linux) ;;
        *) fail platform-unsupported "there is no release for $(uname -s)" ;;
    esac
    for program in /bin/sh /usr/bin/env; do
        case $(dd if="$program" bs=4096 count=1 2>/dev/null | LC_ALL=C tr -cd 'a-z-') in
            *ld-musl*) echo "linux-$cpu-musl"; return ;;
            *ld-linux*) break ;;
        esac
    done
    echo "linux-$cpu"
}

# curl and tar exit alike for a bad disk and for bad input, so after a failure the disk is tried first.
fail_writing() {
    if ! trouble=$(export LC_ALL=C; exec 2>&1; umask 077; mkdir -p "$work" && dd if=/dev/zero of="$work/probe" bs=65536 count=1); then
        case $trouble in
            *'No space left'* | *'uota exceeded'*) fail disk-full "the disk that holds $data is full" ;;
            *'Read-only file system'* | *'Permission denied'*) fail disk-read-only "this user cannot write to $data" ;;
            *) fail disk "cannot write to $work" ;;
        esac
    fi
    fail "$@"
}

# fetch NAME MOST_BYTES: copies one of the origin's files into the private folder. False if it has none.
fetch() {
    case $from in
        https://*)
            has curl || fail network-transfer "curl is missing; get the files another way and name their folder"
            https_proxy=$proxy HTTPS_PROXY='' all_proxy='' ALL_PROXY='' no_proxy='' NO_PROXY='' \
                curl -q --fail --silent --show-error --globoff --proto =https --proto-redir =https \
                --location --max-redirs 5 --max-filesize "$2" --retry 3 --connect-timeout 30 \
                --speed-limit 1 --speed-time 30 ${ca_file:+--cacert "$ca_file"} \
                --write-out '%{http_code}' --output "$work/$1" "${from%/}/v$version/$1" >"$work/status" && return
            [ "$(cat "$work/status")" = 404 ] || fail_writing network-transfer "cannot download $1 from $from"
            return 1
            ;;
        *)
            if [ -d "$from/v$version" ]; then source=$from/v$version/$1; else source=$from/$1; fi
            [ -f "$source" ] || return 1
            cat <"$source" >"$work/$1" || fail_writing disk "cannot copy $source into $work"
            ;;
    esac
}

# Prints the digest if the file has exactly one record, and that is for the archive.
recorded_digest() {
    LC_ALL=C tr -d '\r\357\273\277' <"$work/$archive.sha256" | awk -v name="$archive" '
        NF { records++; sub(/^\*?(\.\/)?/, "", $2); if (NF == 2 && $2 == name) digest = tolower($1) }
        END { if (records != 1 || length(digest) != 64) exit 1; print digest }'
}

hand_over() {
    "$@" --version="$version" --from="$from" ${bin_dir:+"--bin-dir=$bin_dir"} ${key:+"--public-key=$key"} \
        ${ca_file:+"--ca-file=$ca_file"} ${proxy:+"--proxy=$proxy"} ${timeout:+"--health-timeout=$timeout"} \
        ${downgrade:+"$downgrade"} ${json:+"$json"} </dev/null
}

version='' from='' bin_dir='' key='' ca_file='' proxy='' timeout='' downgrade='' json=''
while [ $# -gt 0 ]; do
    option=$1
    shift
    case $option in
        -h | --help) echo "$usage"; exit ;;
        --allow-downgrade) downgrade=$option; continue ;;
        --json) json=$option; continue ;;
        --*=*) value=${option#*=} option=${option%%=*} ;;
        *) value=${1-}; [ $# -eq 0 ] || shift ;;
    esac
    case $option in
        --release-version) version=${value#[vV]} ;;
        --from) from=$value ;;
        --bin-dir) bin_dir=$value ;;
        --public-key) key=$value ;;
        --ca-file) ca_file=$value ;;
        --proxy) proxy=$value ;;
        --health-timeout) timeout=$value ;;
        *) misuse "unknown option $option" ;;
    esac
    # An unset variable must not turn `--public-key "$KEY"` into no key at all.
    [ -n "$value" ] || misuse "$option needs a value"
done
if [ -z "$version" ] || [ -z "$from" ]; then misuse '--release-version and --from are needed'; fi
case $version in
    *.*.*[-+]*) fail prerelease "$version is not a stable version" ;;
    *[!0-9.]* | *.*.*.* | *..*) misuse "$version is not a version such as 1.2.3" ;;
    [0-9]*.*.*[0-9]) ;;
    *) misuse "$version is not a version such as 1.2.3" ;;
esac
case $from in
    https://*) case ${from#https://} in *[?\#]* | *:*@*) misuse '--from must hold no password, query or fragment' ;; esac ;;
    *://*) misuse '--from must be a folder or start with https://' ;;
esac
case $key in *.pub) misuse '--public-key takes the key itself: the second line of minisign.pub' ;; esac

case ${XDG_DATA_HOME-} in
    /*) data=$XDG_DATA_HOME/mainframe ;;
    *) data=${HOME:-.}/.local/share/mainframe ;;
esac
case $data in [!/]*) fail home-missing 'neither HOME nor XDG_DATA_HOME names an absolute folder' ;; esac
records=$data/release
for folder in "$data" "$records"; do
    if [ -d "$folder" ] && [ -n "$(find "$folder/." -prune \( ! -user "$(id -u)" -o -perm -020 -o -perm -002 \))" ]; then
        fail unsafe-path "$folder belongs to another user, or others can write to it"
    fi
done

# An installed executable that is still the one in the receipt does everything, and enforces the stored key.
trusted=$key
if [ -e "$records/receipt.json" ]; then
    receipt=$(cat "$records/receipt.json")
    if [ -f "$records/current" ] && digest=$(sha256 <"$records/current") && [ -n "$digest" ]; then
        case $receipt in *"\"$digest\""*)
            if "$records/current" version >/dev/null 2>&1; then
                hand_over "$records/current" release bootstrap
                exit
            fi
        esac
    fi
    stored=$(printf '%s\n' "$receipt" | sed -n 's/.*"public_key": *"\([^"]*\)".*/\1/p')
    trusted=${stored:-$key}
fi

top=mainframe-$version-$(platform)
archive=$top.tar.gz
work=$records/download.$$
trap 'rm -rf "$work" || :; rmdir "$records" "$data" 2>/dev/null || :' EXIT
trap 'exit 130' INT
trap 'exit 143' HUP TERM
rm -rf "$work"
(umask 077 && mkdir -p "$work") || fail_writing disk "cannot create $work"

fetch "$archive.sha256" 65536 || fail package-not-found "$from has no $archive.sha256"
expected=$(recorded_digest) || fail checksum-invalid "$archive.sha256 must hold exactly one record, for $archive"
fetch "$archive" 2147483648 || fail package-not-found "$from has no $archive"
[ "$(sha256 <"$work/$archive")" = "$expected" ] || fail package-integrity "$archive does not have its recorded SHA-256"
if [ -n "$trusted" ]; then
    has minisign || fail signature-missing 'a public key is set, so the minisign tool is needed; install it'
    fetch "$archive.minisig" 65536 || fail signature-missing "a public key is set, but $from has no $archive.minisig"
    minisign -V -q -P "$trusted" -m "$work/$archive" >&2 || fail signature-invalid "the signature of $archive is refused"
fi

tar -xzOf - "$top/bin/mainframe" <"$work/$archive" >"$work/mainframe" ||
    fail_writing package-archive "cannot take bin/mainframe out of $archive"
chmod 500 "$work/mainframe"
[ "$("$work/mainframe" version </dev/null)" = "mainframe $version" ] ||
    fail health-check "the executable in $archive does not run here as mainframe $version; is $data mounted noexec?"
hand_over "$work/mainframe" release bootstrap --downloaded="$work"
}
