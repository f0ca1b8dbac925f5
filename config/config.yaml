# Table 2 of the CSHT paper. The other experiments inherit these settings and override some.
# docs/reproduction.md explains every key.

name: null # write to results/<name>/ instead of results/

data_dirs: [data, ../shared/data] # searched first, subfolders included
cache_dir: data/downloads
offline: false # never try a download
strict: false # stop when a dataset is unavailable
recorded: null # a folder for `verify` to compare with, in place of recorded/

datasets: [climate, german, spambase, a9a, ijcnn1, covtype, connect, acoustic]
methods: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC, HT-SVRG, CSHT]
seeds: [0, 1, 2]
scaling: [minmax, center]
split:
  test_share: 0.2
  folds: null # 5 tests on each fold of a partition instead
  positive_share: null # 0.01 drops training positives until they are 1% of the training rows
  max_rows: null # a cap on the training rows

fourier:
  methods: [HT-SVRG, CSHT] # the rest are linear in the inputs
  D_share: 0.25 # of the training rows
  D: null # a fixed number instead
  max_D: null
  bandwidth: ["2^[-2:3]", 32] # σ, over the rows' root mean squared distance from their mean
  bandwidth_from: null # a method whose tuned bandwidth the others share

tuning:
  measure: auc # or partial_auc, or average_precision
  folds: 5
  max_rows: 8000 # for tuning only; null lifts the cap
  exhaustive_rows: 1000 # up to this many rows, every point gets every fold and the full budget
  rungs:
    - {folds: 1, budget: 0.25, keep: 0.2}
    - {folds: 1, budget: 1.0, keep: 0.25}
    - {folds: null, budget: 1.0}
