# What each paper claims, where, and the check that decides it. docs/extending.md explains the checks.
# `datasets` are the paper's own: results on any other decide nothing.
# A claim is about every one of them, unless its `scope` says `most` or `overall`.
# The verdicts go to results/<paper>/claims.csv and results/claims.csv, and their cases to cases.csv.
claims:
  csht:
    published:
      claim: CSHT reaches its published AUCs
      <<: &table2
        section: "5.1"
        check: leads
        experiments: [table2]
        datasets: &csht [climate, german, spambase, a9a, ijcnn1, covtype, connect, acoustic]
        method: CSHT
      check: published
      table: table2
    best:
      claim: It has the best AUC on every dataset
      <<: *table2
      rivals: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC, HT-SVRG]
    nonlinear:
      claim: It beats the linear methods on every dataset
      <<: *table2
      rivals: &linear [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC]
    same_features:
      claim: "Our control: it beats them on the same Fourier features"
      <<: *table2
      section: ours
      experiments: [same_features]
      rivals: *linear
    logistic: # "poorly" is a published 0.713 against 0.978
      claim: HT-SVRG does poorly on the imbalanced ijcnn1 (over 0.02 behind)
      <<: *table2
      rivals: [HT-SVRG]
      datasets: [ijcnn1]
      margin: 0.02
    linear:
      claim: SHT-AUC beats the other linear methods overall
      <<: *table2
      scope: overall
      method: SHT-AUC
      rivals: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC]
    overtakes:
      claim: CSHT overtakes ASC-PG, VRSC-PG and C-SAGA (Figure 1)
      <<: &figure1 {section: "5.1", check: leads, study: oracle_calls, datasets: *csht, method: CSHT}
      rivals: [ASC-PG, VRSC-PG, C-SAGA]
    slowest:
      claim: ASC-PG is the slowest (mean AUC along Figure 1)
      <<: *figure1
      check: trails
      method: ASC-PG
      rivals: [CSHT, VRSC-PG, C-SAGA]
      metric: mean_auc
    theorem:
      claim: CSHT converges linearly to a floor (Theorem 1)
      <<: &theorem {section: "4.2", check: linear_rate, study: theorem, datasets: [climate, german], method: CSHT}
      control: ASC-PG
    control: {claim: "Our control, which must fail: ASC-PG converges linearly", <<: *theorem, section: ours, method: ASC-PG}
    exact: {claim: The floor vanishes with k = D (Remark 3), <<: *theorem, check: no_floor}
    attack_published:
      claim: CSHT reaches its published fooling ratios (Table 3)
      <<: &table3
        section: "5.2"
        check: leads
        files: [table3_details.csv, cpu/table3_details.csv] # the first that exists
        budgets: {CSHT: k0.25, DF-UAP: linf, HP-UAP: linf, GAN: linf} # the paper's
        metric: fooling_ratio_pct
        method: CSHT
      check: published
      published: "3"
      published_runs: 3
      datasets: [AlexNet, ResNet-34, VGG-16, VGG-19, GoogleNet]
    attack:
      claim: It fools the most images on four networks
      <<: *table3
      datasets: [AlexNet, VGG-16, VGG-19, GoogleNet]
      rivals: [DF-UAP, HP-UAP, GAN]
    attack_resnet: # "comparable" is a published 1.4 points behind
      claim: On ResNet-34 it is within 2 points of the best baseline
      <<: *table3
      datasets: [ResNet-34]
      margin: -2
      rivals: [DF-UAP, HP-UAP, GAN]

  sht_auc:
    published: # on the paper's kind of test set; the comparisons below use the fresh draw
      claim: SHT-AUC reaches its published AUCs on synthetic data
      section: IV-A
      check: published
      table: table1
      datasets: &drawn [synthetic_k20_r5, synthetic_k40_r5, synthetic_k60_r5, synthetic_k80_r5]
      method: SHT-AUC
    best:
      claim: It has the best AUC there at k* = 40, 60 and 80
      <<: &synthetic
        section: IV-A
        check: leads
        experiments: [synthetic]
        datasets: *drawn
        metric: fresh_auc
        method: SHT-AUC
        rivals: [SPAM-L1, SPAM-L2, FSAUC, SOLAM, StoIHT, HSG-HT] # the rows of its tables
      datasets: [synthetic_k40_r5, synthetic_k60_r5, synthetic_k80_r5]
    logistic: {claim: It beats logistic hard thresholding there, <<: *synthetic, rivals: [StoIHT, HSG-HT]}
    support: {claim: It recovers the support best (F1), <<: *synthetic, metric: f1}
    imbalance_auc:
      claim: Imbalance lowers its AUC
      <<: &imbalance
        section: IV-A
        check: imbalance
        experiments: [synthetic, imbalance]
        datasets: [synthetic_k20_r5, synthetic_k20_r50]
        metric: fresh_auc
        method: SHT-AUC
    imbalance_f1: {claim: Imbalance lowers its F1, <<: *imbalance, metric: f1}
    imbalance_speed:
      claim: Imbalance slows it, at each ratio's best step
      section: IV-A
      check: imbalance
      study: sht_settling
      datasets:
        [synthetic_k20_r5, synthetic_k20_r50, synthetic_k40_r5, synthetic_k40_r50,
         synthetic_k60_r5, synthetic_k60_r50, synthetic_k80_r5, synthetic_k80_r50]
      method: SHT-AUC
      metric: settling_epochs
    genes_published:
      claim: It reaches its published AUCs on genes
      section: IV-B
      check: published
      table: table3
      datasets: [colon, leukemia]
      method: SHT-AUC
    genes:
      claim: It has the best AUC on genes
      <<: *synthetic
      section: IV-B
      experiments: [genes]
      datasets: [colon, leukemia]
      metric: auc
    markers: # on colon the paper calls SHT-AUC and HSG-HT comparable
      claim: It finds more leukemia markers than logistic hard thresholding, at k = 32
      section: IV-B
      check: leads
      study: gene_sparsity
      at: 32
      datasets: [leukemia]
      method: SHT-AUC
      rivals: [StoIHT, HSG-HT]
      metric: recall

  vrspam:
    published:
      claim: VRSPAM reaches its published AUCs
      <<: &vrspam
        section: "5"
        check: leads
        experiments: [vrspam]
        datasets: &ten [diabetes, german, splice, usps, letter, a9a, w8a, mnist, acoustic, ijcnn1_full]
        method: VRSPAM-L2
      check: published
      table: table2
    variance:
      claim: Its update varies less than SPAM's
      <<: &convergence {section: "5.1", check: leads, study: vrspam_convergence, datasets: *ten, method: VRSPAM-L2}
      rivals: [SPAM-L2]
      metric: variance
    faster:
      claim: It converges faster (AUC after three passes)
      <<: *convergence
      section: "5.2"
      rivals: [SPAM-L2, SOLAM, OPAUC]
      passes: 3
    best:
      claim: One of its two versions has the best AUC on almost all datasets
      <<: *vrspam
      section: "5.2"
      scope: most
      variants: [VRSPAM-NET]
      rivals: [SPAM-L2, SPAM-NET, SOLAM, OPAUC]

  adaoam:
    published:
      claim: AdaOAM reaches its published AUCs
      <<: &benchmarks
        section: "5.3"
        check: leads
        experiments: [adaoam]
        datasets:
          [glass, heart, svmguide4, liver-disorders, balance, breast, australian, diabetes, vehicle,
           german, svmguide3, a2a, magic04, cod-rna, acoustic, poker]
        method: AdaOAM
      check: published
      table: table2
    online:
      claim: It is the best online method overall
      <<: *benchmarks
      scope: overall
      rivals: &online [OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
    never_loses:
      claim: It loses to no online method on any dataset (by over 0.005)
      <<: *benchmarks
      rivals: *online
      margin: -0.005
    svm_perf: {claim: SVM-perf beats it overall, <<: *benchmarks, scope: overall, method: SVM-perf, rivals: [AdaOAM]}
    capo:
      claim: It is competitive with CAPO (at most 0.01 behind overall)
      <<: *benchmarks
      scope: overall
      rivals: [CAPO]
      margin: -0.01
    batch: # "in many cases" is a published 10 and 11 of 16
      claim: It beats the batch univariate losses on most datasets
      <<: *benchmarks
      scope: most
      rivals: [batch Uni-Log, batch Uni-Squ]
    online_time:
      claim: Its time is comparable to OPAUC's (at most three times) on most datasets
      <<: &time {<<: *benchmarks, scope: most, metric: fit_seconds}
      rivals: [OPAUC]
      within: 3
    batch_time:
      claim: It is faster than the batch methods on most datasets
      <<: *time
      rivals: [SVM-perf, CAPO, batch Uni-Log, batch Uni-Squ]
    along:
      claim: It leads OPAUC and OAM along the pass (mean AUC along Figure 3)
      section: "5.4"
      check: leads
      study: online
      datasets: &panels [heart, australian, vehicle, german, svmguide3, a2a, magic04, cod-rna]
      method: AdaOAM
      rivals: [OPAUC, OAMseq, OAMgra]
      metric: mean_auc
    steps:
      claim: It is less sensitive to the step than OPAUC (range of the AUC)
      section: "5.5"
      check: leads
      study: step_sensitivity
      datasets: *panels
      method: AdaOAM
      rivals: [OPAUC]
      metric: auc_range
    text:
      claim: SAdaOAM has the best AUC on most text datasets
      <<: &text
        section: "5.6"
        check: leads
        experiments: [adaoam_sparse]
        datasets: [pcmac, farm_ads, sector, reuters, rcv1m, news20]
        method: SAdaOAM
        rivals: [AdaOAM, OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
      scope: most
    sparse: {claim: SAdaOAM has the most zero weights, <<: *text, metric: zero_weights_pct}
    anomalies:
      claim: AdaOAM has the best AUC in anomaly detection
      <<: *benchmarks
      section: "5.8"
      experiments: [adaoam_anomaly]
      datasets: [webspam-u, smartBuilding, malware, protein-h]
      rivals: *online
