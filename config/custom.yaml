# The `compare` target: snakemake --cores 4 compare --config data=my.csv label=outcome
# docs/compare.md explains every key.

data: null # a LIBSVM, delimited, Excel or Parquet file
label: null # the column of labels
positive: null # the label, or labels, to rank first
drop: null # columns to ignore
categories: null # columns of numbers to read as categories
time: null # test and validate on the latest rows by this column
group: null # rows that share this column's value stay on one side of every split
predict: null # a file of further rows for the best model to score
id: null # a column to copy beside those scores; never a feature

header: null # these five only where the file leaves them open
decimal: null
dayfirst: null
encoding: null
sheet: null

compare:
  methods:
    [auto, additive, greedy-linear, greedy-rbf, greedy-adaptive, logistic, LightGBM,
     SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC, HT-SVRG, CSHT]
  seed: 0
  test_share: 0.2
  cv: null # measure by repeated cross-validation with this many folds, and fit on all the rows
  folds: 3 # for tuning
  alert_budget: 0.05 # recall is measured among this share of the rows, the highest scored
  max_rows: 20000 # for tuning only; null lifts the cap
  max_k: 256 # of additive, auto and the greedy models
  max_D: 1024 # Fourier features
  max_kernel_rows: 100000 # for the final fit of methods that hold all rows' Fourier features
