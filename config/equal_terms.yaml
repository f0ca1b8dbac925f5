# The benchmark on equal terms. docs/equal-terms.md explains it.
# A change to any setting changes the digests of its runs, so `leaderboard` then computes them anew.
equal_terms:
  seeds: [0]
  split: {folds: 3, max_rows: 4000} # every row is tested once for each seed
  thinned_share: 0.01 # of positives in the training rows of each track's twin
  max_words: 4000 # sparse data keeps the columns that occur in the most training rows
  passes: 15 # over the training rows, in one fit
  grid_points: 15
  tuning:
    measure: auc
    folds: 3
    max_rows: null
    exhaustive_rows: 1000
    rungs: [{folds: 1, budget: 1.0, keep: 0.3}, {folds: null, budget: 1.0}]
  references: [default model, LightGBM] # with their defaults, outside the ranking

  tracks:
    dense:
      title: Linear and dense
      datasets: &tables
        [card_fraud, protein-h, ijcnn1, connect, a9a, covtype, cod-rna, magic04, letter, spambase,
         svmguide3, german, diabetes, climate, "builtin:digits", "builtin:breast_cancer"]
      scaling: &unit_rows [standard, unit]
      control: balanced logistic
      methods:
        [logistic, balanced logistic, l1 logistic, exact pairwise, greedy, CSHT, SHT-AUC, SOLAM, FSAUC,
         SPAM-L1, SPAM-L2, SPAUC, VRSPAM-L2, FTRL-AUC, OPAUC, AdaOAM, OAMseq, SVM-perf]
    wide_20: &wide
      title: Wide data, at most 20 weights
      datasets: [basehock, relathe, farm_ads, reuters, w8a, colon, leukemia]
      scaling: *unit_rows
      max_weights: 20
      control: balanced l1 logistic
      methods: &sparse_methods
        [l1 logistic, balanced l1 logistic, greedy, CSHT, SHT-AUC, HT-SVRG, StoIHT, HSG-HT, SPAM-L1, FTRL-AUC]
      grids:
        SHT-AUC: {step: "2^[-3:11]", block: 50}
        CSHT: {step: "2^[-9:5]", stages: 5, stage_length: 0.5, batch: 2, loss_limit: 2}
        StoIHT: {step: "2^[2:16]", block: 50}
        HSG-HT: {step: "2^[2:16]", first_batch: 10}
        SPAM-L1: &sparse_spam {step: "2^[-2:6:2]", l1: [3.0e-6, 5.0e-5, 7.0e-4]}
        FTRL-AUC: {step: "2^[-6:2:2]", l1: [0.1, 1, 10]}
    wide_100:
      <<: *wide
      title: Wide data, at most 100 weights
      max_weights: 100
    fourier:
      title: At most 32 of 256 Fourier features
      datasets: *tables
      scaling: [minmax, center]
      fourier: {D: 256, bandwidth: 1.0}
      max_weights: 32
      control: balanced l1 logistic
      methods: *sparse_methods
      grids:
        SHT-AUC: {step: "2^[-4:10]", block: 50}
        SPAM-L1: *sparse_spam
        FTRL-AUC: {step: "2^[-4:4:2]", l1: [0.3, 3, 30]}

  grids: # 15 points each; a track's own grid replaces the one here
    logistic: &ridge {l2: "10^[-7:0:0.5]"}
    balanced logistic: *ridge
    l1 logistic: &lasso {l1_share: "2^[-11:-0.5:0.75]"}
    balanced l1 logistic: *lasso
    exact pairwise: {l2: "10^[-6:1:0.5]"}
    greedy: {ridge: "10^[-5:2:0.5]"}
    CSHT: {step: "2^[-11:3]", stages: 5, stage_length: 0.5, batch: 2, loss_limit: 2} # a stage reads the rows 3 times
    SHT-AUC: {step: "2^[-8:6]", block: 50}
    HT-SVRG: {step: "2^[-5:9]", stages: 7} # twice
    StoIHT: {step: "2^[-1:13]", block: 50}
    HSG-HT: {step: "2^[-1:13]", first_batch: 10}
    SOLAM: {step: "2^[-1:7:2]", radius: [1, 3, 10]}
    FSAUC: {step: "2^[-6:2:2]", radius: [3, 10, 100]}
    SPAM-L1: {step: "2^[-4:4:2]", l1: [0, 1.0e-4, 3.0e-3]}
    SPAM-L2: {step: "2^[-3:5:2]", l2: &l2 [0, 3.0e-4, 1.0e-2]}
    SPAUC: {decay: "10^[-4:0]", l2: *l2}
    VRSPAM-L2: {step: "2^[-8:0:2]", l2: *l2, stages: 7} # twice, after one pass of SPAM
    FTRL-AUC: {step: "2^[-6:2:2]", l1: [0, 10, 100]}
    OPAUC: {step: "2^[-12:-4:2]", l2: &larger_l2 [0, 3.0e-3, 0.1]}
    AdaOAM: {step: "2^[-9:-1:2]", l2: *larger_l2}
    OAMseq: {cost: "2^[-22:-8]", buffer: 100}
    SVM-perf: {cost: "10^[-1:6:0.5]", rounds: 15} # a round reads the rows once
