# The peers' Python. MDP, sklearn-sfa and sqfa are timed if they are on PYTHONPATH; the last four lines are for them.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - libblas=*=*openblas
  - numpy
  - scipy
  - pytorch-cpu
  - pyarrow
  - pyriemann
  - mne-base
  - future
  - matplotlib-base
  - scikit-learn
  - tqdm
