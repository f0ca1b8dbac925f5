# The papers' own repeats and grids, searched exhaustively on all training rows. For a cluster.
# Where a paper's grid for a step is absolute, ours is relative to the data: see docs/methods.md.
name: full

tuning: &exhaustive {max_rows: null, rungs: [{folds: null, budget: 1.0}]}

experiments:
  same_features:
    methods: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC, HT-SVRG, CSHT, logistic, LightGBM, greedy]
    fourier: {max_D: null}
    grids: {LightGBM: {feature_share: 0.1, bins: 31, rounds: 1000}}
  compositional:
    datasets: [climate, german, spambase, a9a, ijcnn1, covtype, connect, acoustic]
    fourier: {max_D: null}
    tuning: *exhaustive

  synthetic: &synthetic
    seeds: &twenty [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
    tuning: *exhaustive
    grids:
      SHT-AUC: &blocks {k: &ks [10, 20, 30, 40, 50, 60, 70, 80, 90, 100], blocks: [1, 2, 4, 8, 10], passes: 50}
      StoIHT: *blocks
      HSG-HT: {k: *ks, first_batch: [1, 10, 100, 1000], passes: 50}
      SPAM-L1: {step: &xi "2^[-4:12:2]", l1: "10^[-5:2]", passes: 50}
      SPAM-L2: {step: *xi, l2: "10^[-5:2]", passes: 50}
      SPAM-NET: {step: *xi, l1: "10^[-5:2]", l2: "10^[-5:2]", passes: 50}
      FSAUC: {step: "2^[-10:10]", radius: "10^[-1:5]", passes: 50}
      SOLAM: {step: *xi, radius: "10^[-1:5]", passes: 50}
  imbalance:
    <<: *synthetic
    datasets:
      [synthetic_k20_r10, synthetic_k20_r15, synthetic_k20_r20, synthetic_k20_r25, synthetic_k20_r30,
       synthetic_k20_r35, synthetic_k20_r40, synthetic_k20_r45, synthetic_k20_r50]
  sht_convergence: {seeds: *twenty}
  genes:
    seeds: *twenty
    tuning: *exhaustive
    grids:
      SHT-AUC: &gene_blocks
        k: &gene_ks [1, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90, 100, 200, 300, 400, 500]
        block: [1, 5, 10, 15, 20, 25, 30, 35, 40]
        passes: 100
      StoIHT: *gene_blocks
      HSG-HT: {k: *gene_ks, first_batch: [1, 10, 100], passes: 100}
      SPAM-L1: {l1: &gene_l1 ["10^[-5:-2:0.5]", 0.03, 0.07], passes: 100}
      SPAM-L2: {l2: "10^[-5:2]", passes: 100}
      SPAM-NET: {l1: *gene_l1, l2: "10^[-5:2]", passes: 100}
      FSAUC: {step: "2^[-10:10]", radius: "10^[-5:4]", passes: 100}
      SOLAM: {radius: "10^[-1:5]", passes: 100}

  vrspam:
    seeds: *twenty
    tuning: *exhaustive
    grids:
      VRSPAM-L2: &l2 {l2: "10^[-5:5]"}
      VRSPAM-NET: &net {l1: "10^[-5:5]", l2: "10^[-5:5]"}
      SPAM-L2: *l2
      SPAM-NET: *net
      SOLAM: *l2
      OPAUC: &online {step: "2^[-10:10]", l2: "2^[-10:6]"}

  adaoam: &adaoam
    seeds: [0, 1, 2, 3]
    tuning: *exhaustive
    grids:
      AdaOAM: *online
      OPAUC: *online
      online Uni-Log: *online
      online Uni-Exp: *online
      OAMseq: &oam {cost: "2^[-20:10]"}
      OAMgra: *oam
      batch Uni-Log: &batch {l2: "2^[-10:6]"}
      batch Uni-Squ: *batch
      SVM-perf: {cost: "2^[0:14]"}
      CAPO: {cost: "2^[0:14]", auxiliary_rows: 5000}
  adaoam_anomaly: *adaoam
  adaoam_sparse:
    seeds: [0, 1, 2, 3]
    tuning: *exhaustive
    grids:
      SAdaOAM: {step: "2^[-8:4]", l1: "10^[-8:-1]"}
      AdaOAM: &steps {step: "2^[-8:4]"}
      OPAUC: *steps
      online Uni-Log: *steps
      online Uni-Exp: *steps
      OAMseq: *oam
      OAMgra: *oam

studies:
  sensitivity: {datasets: [climate, german, spambase, a9a]}
  gene_sparsity: {sweep: {k: *gene_ks}}
  sparsity: {runs: null}
