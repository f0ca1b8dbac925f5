# An experiment tunes, fits and tests methods on datasets; its keys override config.yaml's.
# A study draws curves around an experiment's tuned points.
# The numbers of runs are fixed beforehand: docs/reproduction.md says how.
# These defaults suit a laptop; config/full.yaml has the papers' repeats and grids.
experiments:
  table2:
    fallback: ["builtin:digits", "builtin:breast_cancer", "builtin:wine"]
    more_seeds: &fifteen {climate: 12, german: 12, spambase: 12}

  # Two controls that tell a poor solver from a poor loss. They take Table 2's fits where they can.
  minimiser:
    methods: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC, exact pairwise]
    more_seeds: *fifteen
  losses:
    datasets: [spambase]
    methods: [CSHT, exact pairwise, logistic]
    more_seeds: *fifteen
    fourier: {methods: [all], bandwidth_from: CSHT}
    grids: {exact pairwise: {l2: "10^[-6:-1]"}, logistic: {l2: "10^[-7:-2]"}}

  same_features: # Table 2's linear methods and CSHT on one set of Fourier features
    methods: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC, CSHT]
    more_seeds: {climate: 22, german: 17, spambase: 17, a9a: 3, ijcnn1: 3, covtype: 3, connect: 3, acoustic: 3}
    fourier: {methods: [all], max_D: 1024, bandwidth_from: CSHT}
    grids:
      SOLAM: {radius: ["10^[0:2]", .inf]}
      SPAM-L1: {l1: [0, "10^[-6:-2:2]"]}
      SPAM-L2: {l2: [0, "10^[-6:0:2]"]}
      FTRL-AUC: {step: "2^[-6:6:2]", l1: [0, "10^[-2:0]"]}
      SHT-AUC: {k_share: 0.25}

  compositional: # one objective for all, and about 600 n oracle calls each
    datasets: [german, spambase, ijcnn1]
    methods: [CSHT, ASC-PG, VRSC-PG, C-SAGA]
    seeds: [0, 1, 2, 3, 4]
    more_seeds: {german: 95, spambase: 15, ijcnn1: 3}
    # No method chooses the bandwidth: at CSHT's widest, the rivals' fixed penalty erases their models.
    fourier: {methods: [all], max_D: 512, bandwidth: 1}
    tuning: {max_rows: 2500, exhaustive_rows: 0}
    grids:
      CSHT: {stages: null, calls: 600, batch: [1, 2, 4, 8, 16], step: "2^[-8:0]"}
      ASC-PG: {passes: 195}
      VRSC-PG: {stages: 65}
      C-SAGA: {passes: 290}

  theorem: # few, well-conditioned inputs, where CSHT's Theorem 1 can show; nothing is tuned
    datasets: [climate, german]
    methods: [CSHT, ASC-PG]
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
            20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39]
    scaling: [standard]
    fourier: {methods: []}

  synthetic: &synthetic
    datasets: [synthetic_k20_r5, synthetic_k40_r5, synthetic_k60_r5, synthetic_k80_r5]
    methods: &sparse_methods [SHT-AUC, SPAM-L1, SPAM-L2, SPAM-NET, FSAUC, SOLAM, StoIHT, HSG-HT]
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    more_seeds: {synthetic_k40_r5: 10, synthetic_k60_r5: 10, synthetic_k80_r5: 10}
    scaling: []
    tuning: # few positives: shorten the fits, never the folds
      exhaustive_rows: 0
      rungs: [{folds: null, budget: 0.2, keep: 0.1}, {folds: null, budget: 1.0}]
    grids:
      SHT-AUC: &blocks {k_share: null, k: &ks [5, 20, 50, 100, 200, 500], step: "2^[-4:8:3]", block: null, blocks: 4}
      StoIHT: {<<: *blocks, step: "2^[5:17:3]"}
      HSG-HT: {k_share: null, k: *ks, step: "2^[5:17:3]", first_batch: 100}
      SPAM-L1: {step: "2^[-8:7:3]", l1: [0, "10^[-2.5:-0.5:0.5]"]}
      SPAM-L2: {step: "2^[-8:7:3]", l2: [0, "10^[-1:3]"]}
      SPAM-NET: {step: "2^[-5:7:3]", l1: [0, "10^[-2:-0.5:0.5]"], l2: [0.1, 10]}
      FSAUC: {step: "2^[-9:3:3]", radius: "10^[-2:1]"}
      SOLAM: {step: "2^[-5:7:3]", radius: ["10^[-3:0]", .inf]}

  imbalance: # the figure takes r = 0.05 from `synthetic`
    <<: *synthetic
    datasets: [synthetic_k20_r10, synthetic_k20_r20, synthetic_k20_r30, synthetic_k20_r40, synthetic_k20_r50]
    seeds: [0, 1, 2]

  sht_convergence: # nothing is tuned: the study fixes every setting
    datasets:
      [synthetic_k20_r5, synthetic_k20_r25, synthetic_k20_r50, synthetic_k40_r5, synthetic_k40_r25, synthetic_k40_r50,
       synthetic_k60_r5, synthetic_k60_r25, synthetic_k60_r50, synthetic_k80_r5, synthetic_k80_r25, synthetic_k80_r50]
    methods: [SHT-AUC]
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    scaling: []

  genes:
    datasets: [colon, leukemia]
    methods: *sparse_methods
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
    scaling: [standard]
    split: {folds: 5}
    tuning: {exhaustive_rows: 0, rungs: [{folds: null, budget: 0.2, keep: 0.1}, {folds: null, budget: 1.0}]}
    grids:
      SHT-AUC: &gene_blocks {k_share: null, k: [1, 10, 30, 100, 500], step: "2^[-1:8:3]", block: 10}
      StoIHT: {<<: *gene_blocks, step: "2^[2:11:3]"}
      HSG-HT: {k_share: null, k: [1, 10, 30, 100, 500], step: "2^[2:11:3]"}
      SPAM-L1: {step: "2^[-6:3:3]", l1: [0, "10^[-3:0]"]}
      SPAM-L2: {step: "2^[-6:3:3]", l2: [0, "10^[-1:3]"]}
      SPAM-NET: {step: "2^[-6:3:3]", l1: [0, "10^[-3:0]"], l2: [0.1, 10]}
      FSAUC: {step: "2^[-6:3:3]", radius: "10^[-4:1]"}
      SOLAM: {step: "2^[-6:6:3]", radius: ["10^[-2:0]", .inf]}

  vrspam:
    datasets: [diabetes, german, splice, usps, letter, a9a, w8a, mnist, acoustic, ijcnn1_full]
    methods: [VRSPAM-L2, VRSPAM-NET, SPAM-L2, SPAM-NET, SOLAM, OPAUC]
    seeds: [0, 1, 2]
    more_seeds: {diabetes: 17, german: 17, splice: 17, usps: 2, letter: 2, a9a: 2, w8a: 2}
    tuning: {max_rows: 4000, exhaustive_rows: 0}
    grids:
      SPAM-L2: {output: mean}
      SPAM-NET: {output: mean}
      SOLAM: {radius: [1, 10], l2: [0, "10^[-4:2:2]"]}
      OPAUC: {step: "2^[-10:2:2]", l2: [0, "2^[-8:4:4]"]}

  adaoam:
    datasets:
      [glass, heart, svmguide4, liver-disorders, balance, breast, australian, diabetes, vehicle, german,
       svmguide3, a2a, magic04, cod-rna, acoustic, poker]
    methods:
      [AdaOAM, OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp, SVM-perf, CAPO, batch Uni-Log, batch Uni-Squ]
    seeds: [0, 1, 2, 3] # the paper's four partitions
    # These five, whose test folds hold few positives, would otherwise drown a mean over datasets.
    more_seeds: {balance: 36, glass: 26, svmguide4: 26, liver-disorders: 16, svmguide3: 4}
    scaling: [minmax, unit]
    split: {folds: 5}
    tuning: &one_pass # a single pass cannot be shortened: halve on folds alone
      max_rows: 4000
      rungs: [{folds: 1, budget: 1.0, keep: 0.2}, {folds: null, budget: 1.0}]

  adaoam_sparse:
    datasets: [pcmac, farm_ads, sector, reuters, rcv1m, news20]
    methods: [SAdaOAM, AdaOAM, OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
    seeds: [0]
    more_seeds: {pcmac: 3, farm_ads: 1}
    scaling: [unit]
    split: {folds: 5}
    tuning: {<<: *one_pass, max_rows: 800, exhaustive_rows: 0}
    grids:
      SAdaOAM: {step: "2^[-7:1:2]", l1: [0, "10^[-6:-2:2]"]}
      AdaOAM: {step: "2^[-8:4:2]", l2: 1.0e-6}
      OPAUC: {step: "2^[-8:4:2]", l2: 1.0e-6}
      OAMseq: {cost: "2^[-14:6:4]"}
      OAMgra: {cost: "2^[-14:6:4]"}
      online Uni-Log: {step: "2^[-8:6:2]", l2: 1.0e-6}
      online Uni-Exp: {step: "2^[-8:6:2]", l2: 1.0e-6}

  adaoam_anomaly:
    datasets: [webspam-u, smartBuilding, malware, protein-h]
    methods: [AdaOAM, OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
    seeds: [0, 1]
    scaling: [minmax, unit]
    split: {folds: 5}
    tuning: {<<: *one_pass, max_rows: 10000}

  beyond: # the adaptive model's rivals; CSHT's figures come from table2
    datasets: [spambase, a9a, ijcnn1, covtype, connect]
    methods: [logistic, LightGBM]
    scaling: [standard]

studies:
  oracle_calls: {experiment: compositional, trace: 1}
  theorem: # at the default steps. ASC-PG, the control, is sublinear; with no penalty it has CSHT's floor
    experiment: theorem
    tuned: false
    fixed: {stages: 100, stage_length: 0.5, passes: 100, l1: 0} # whole stages reach the floor too soon to show a rate
    trace: 1
    sweep: &supports {k_share: [0.25, 0.5, 1]}
  theorem_fourier:
    experiment: compositional
    datasets: [german, spambase]
    methods: [CSHT, ASC-PG]
    runs: 3
    fixed: {calls: 1200, passes: 100, l1: 0}
    trace: 1
    sweep: *supports
  sensitivity:
    experiment: table2
    datasets: [german, spambase]
    methods: [CSHT]
    runs: 3
    sweep:
      D_share: 2^[-6:0]
      k_share: 2^[-6:0]
      step: 2^[-10:2:2]
      batch: [1, 2, 4, 8, 16, 32, 64]
      bandwidth: 2^[-3:4]
  sht_convergence: # k is the true support's size; the authors' η = p(1-p), step 1000, diverges here
    experiment: sht_convergence
    runs: 4
    tuned: false
    fixed: {k: support, block: 50, step: 10, passes: 300}
    trace: 1
  sht_settling: # each class ratio is judged at its own best step
    experiment: sht_convergence
    datasets:
      [synthetic_k20_r5, synthetic_k20_r50, synthetic_k40_r5, synthetic_k40_r50,
       synthetic_k60_r5, synthetic_k60_r50, synthetic_k80_r5, synthetic_k80_r50]
    tuned: false
    fixed: {k: support, block: 50, passes: 5}
    trace: 16
    sweep: {step: "2^[6:12:0.5]"}
  gene_sparsity: {experiment: genes, sweep: {k: [1, 5, 10, 20, 29, 32, 50, 100, 200, 500]}}
  vrspam_convergence: {experiment: vrspam, datasets: [german, usps, a9a], trace: 4, variance: true}
  online:
    experiment: adaoam
    datasets: &panels [heart, australian, vehicle, german, svmguide3, a2a, magic04, cod-rna]
    methods: [AdaOAM, OPAUC, OAMseq, OAMgra]
    runs: 10
    trace: 20
  step_sensitivity: {experiment: adaoam, datasets: *panels, methods: [AdaOAM, OPAUC], runs: 10, sweep: {step: "2^[-8:4]"}}
  sparsity:
    experiment: adaoam_sparse
    datasets: [pcmac, farm_ads, reuters]
    methods: [SAdaOAM, OPAUC]
    runs: 1
    sweep: {l1: "10^[-8:0]"}
