# conda env create -f environment.yml && conda activate islands && ./run_all.sh
name: islands
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch
  - pot>=0.9.6
  - cloudpickle>=3.0
  - filelock
  - furo
  - ipykernel
  - jinja2>=3.1.2
  - joblib>=1.5
  - jupyterlab
  - matplotlib-base>=3.11
  - myst-nb>=1.2
  - nltk>=3.9.1
  - numpy>=2.4
  - openpyxl>=3.1
  - pandas>=3.0
  - papermill>=2.6
  - requests
  - platformdirs>=4.0
  - safetensors
  - scipy>=1.17
  - seaborn-base>=0.13
  - sphinx>=8.1
  - tqdm
  - urllib3>=2.2
  - vl-convert-python>=1.8
  - hypothesis
  - mypy
  - nbval>=0.11
  - pytest
  - pytest-xdist
  - ruff
  - scikit-learn
  - pip
  - pip:
      - import-linter
      - playwright
      - sphinx-mathjax-offline>=0.0.2
variables:
  ISLANDS_CONDA: "1"
