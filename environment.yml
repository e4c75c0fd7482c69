# conda env create -f environment.yml && conda activate islands && ./run_all.sh
# The numerical libraries come from conda-forge. pip adds this checkout and the rest of pyproject.toml.
name: islands
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch>=2.10
  - pot>=0.9.6
  - matplotlib-base>=3.11
  - numpy>=2.4
  - pandas>=3.0
  - scikit-learn
  - scipy>=1.17
  - pip
  - pip:
      - --editable .[test]
variables:
  ISLANDS_CONDA: "1"
