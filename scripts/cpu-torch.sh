#!/bin/sh
# Usage: cpu-torch.sh BIN torch==VERSION
# On Linux, pip's usual torch brings 3 GB of CUDA. With no GPU, put the CPU build there first.
python="$1/python"
wanted="$2"

[ "$(uname -s)" = Linux ] || exit 0
[ -z "$TOPICBENCH_CUDA" ] || exit 0
nvidia-smi -L >/dev/null 2>&1 && exit 0
"$python" -m pip freeze | grep -q -e "^$wanted\$" -e "^$wanted+" && exit 0

# From pip's own indexes, or else from PyTorch's, whose address uv knows.
"$python" -m pip install --quiet --no-deps "$wanted+cpu" >/dev/null 2>&1 && exit 0
tools="$(mktemp -d)"
trap 'rm -rf "$tools"' EXIT
"$python" -m pip install --quiet --target "$tools" uv >/dev/null 2>&1 &&
    "$tools/bin/uv" pip install --quiet --no-cache --no-deps --python "$python" \
        --torch-backend cpu "$wanted" 2>/dev/null && exit 0

echo "No CPU build of $wanted can be had, so pip will fetch the usual one, with CUDA." >&2
