# shellcheck shell=bash
# Sourced by the scripts beside it, which then run from the top of the repository.
set -euo pipefail
script=$(realpath "$0")
cd "$(dirname "$script")/.."

# Installs groups of packages. If the whole script was started through sudo, it then starts again as
# the user, so that root does not come to own the build.
need_packages() {
  scripts/install-packages "$@"
  if ((EUID == 0)) && [[ ${SUDO_USER:-root} != root && $(stat -c %U .) == "$SUDO_USER" ]]; then
    exec sudo -u "$SUDO_USER" "$script"
  fi
}
