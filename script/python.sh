# shellcheck shell=bash
# common.sh, and the Python environment that script/lint and script/test-python share.
# shellcheck source=script/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

python_home=$root/build-python
python=$python_home/bin/python

install_pytorch() {
  rm -rf "$python_home"
  # PyPI's PyTorch brings gigabytes of CUDA, which only a machine with a GPU needs.
  if [[ ! -e /dev/nvidiactl ]] && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$python_home" --override-channels --channel conda-forge \
      python=3.11 pip pytorch-cpu=2.10 torchvision 'libblas=*=*openblas' >&2
  else
    install_missing python3-venv
    python3 -m venv "$python_home"
    "$python" -m pip install --quiet --disable-pip-version-check 'torch>=2.10' torchvision >&2
  fi
}

ensure_python() {
  local tools=(ruff==0.14.0 mypy==1.18.2 'pytest>=8' pytest-xdist 'scikit-build-core>=0.11'
    timm==1.0.32 transformers==5.27.1 diffusers==0.43.0)
  [[ $(cat "$python_home/installed" 2>/dev/null) != "${tools[*]}" ]] || return 0
  say "Installing PyTorch and the Python tools in $python_home"
  [[ -f $python_home/installed ]] || install_pytorch
  "$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore "${tools[@]}" >&2
  echo "${tools[*]}" >"$python_home/installed"
}
