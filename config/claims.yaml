# What each paper claims, and the check that decides it. docs/extending.md explains the checks.
# `datasets` are the paper's own: results on any other decide nothing.
# The verdicts go to results/<paper>/claims.csv and results/claims.csv.
claims:
  csht:
    published:
      claim: CSHT reaches its published AUCs
      <<: &table2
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
      claim: It beats the linear methods
      <<: *table2
      rivals: &linear [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC, SHT-AUC]
    same_features:
      claim: "Our control: it beats them on its own Fourier features"
      <<: *table2
      experiments: [same_features]
      rivals: *linear
    logistic:
      claim: HT-SVRG falls over 0.02 behind where under a tenth are positive
      <<: *table2
      rivals: [HT-SVRG]
      datasets: [climate, ijcnn1, connect]
      margin: 0.02
    linear:
      claim: SHT-AUC beats the other linear methods
      <<: *table2
      method: SHT-AUC
      rivals: [SOLAM, SPAM-L1, SPAM-L2, FTRL-AUC]
    overtakes:
      claim: CSHT overtakes ASC-PG, VRSC-PG and C-SAGA (Figure 1)
      <<: &figure1 {check: leads, study: oracle_calls, datasets: *csht, method: CSHT}
      rivals: [ASC-PG, VRSC-PG, C-SAGA]
    slowest:
      claim: ASC-PG is the slowest (mean AUC along Figure 1)
      <<: *figure1
      check: trails
      method: ASC-PG
      rivals: [CSHT, VRSC-PG, C-SAGA]
      metric: mean_auc
    theorem:
      claim: CSHT converges linearly to a floor (Theorem 1), on the inputs
      <<: &theorem {check: linear_rate, study: theorem, datasets: [climate, german], method: CSHT}
      control: ASC-PG
    theorem_fourier:
      claim: It does so on Fourier features, within 100 stages
      <<: *theorem
      study: theorem_fourier
      datasets: [german, spambase]
      control: ASC-PG
    control: {claim: "Our control, which must fail: ASC-PG converges linearly", <<: *theorem, method: ASC-PG}
    exact: {claim: The floor vanishes with k = D (Remark 3), <<: *theorem, check: no_floor}
    attack_published:
      claim: CSHT reaches its published fooling ratios (Table 3)
      <<: &table3
        check: leads
        files: [table3_details.csv, cpu/table3_details.csv] # the first that exists
        budgets: {CSHT: k0.25, DF-UAP: linf, HP-UAP: linf, GAN: linf} # the paper's
        metric: fooling_ratio_pct
        method: CSHT
      check: published
      published: "3"
      datasets: [AlexNet, ResNet-34, VGG-16, VGG-19, GoogleNet]
    attack:
      claim: It fools the most images on four networks
      <<: *table3
      datasets: [AlexNet, VGG-16, VGG-19, GoogleNet]
      rivals: [DF-UAP, HP-UAP, GAN]
    attack_resnet:
      claim: On ResNet-34 it is within 2 points of the best baseline
      <<: *table3
      datasets: [ResNet-34]
      margin: -2
      rivals: [DF-UAP, HP-UAP, GAN]

  sht_auc:
    published:
      claim: SHT-AUC reaches its published AUCs on synthetic data
      check: published
      table: table1
      datasets: &drawn [synthetic_k20_r5, synthetic_k40_r5, synthetic_k60_r5, synthetic_k80_r5]
      method: SHT-AUC
    best:
      claim: It has the best AUC there
      <<: &synthetic
        check: leads
        experiments: [synthetic]
        datasets: *drawn
        method: SHT-AUC
        rivals: [SPAM-L1, SPAM-L2, SPAM-NET, FSAUC, SOLAM, StoIHT, HSG-HT]
    logistic: {claim: It beats logistic hard thresholding there, <<: *synthetic, rivals: [StoIHT, HSG-HT]}
    support: {claim: It recovers the support best (top F1), <<: *synthetic, metric: top_f1}
    imbalance_auc:
      claim: Imbalance lowers its AUC
      <<: &imbalance
        check: imbalance
        experiments: [synthetic, imbalance]
        datasets: [synthetic_k20_r5, synthetic_k20_r50]
        method: SHT-AUC
    imbalance_f1: {claim: Imbalance lowers its top F1, <<: *imbalance, metric: top_f1}
    imbalance_speed:
      claim: Imbalance slows it, at each ratio's best step
      check: imbalance
      study: sht_settling
      datasets:
        [synthetic_k20_r5, synthetic_k20_r50, synthetic_k40_r5, synthetic_k40_r50,
         synthetic_k60_r5, synthetic_k60_r50, synthetic_k80_r5, synthetic_k80_r50]
      method: SHT-AUC
      metric: settling_epochs
    genes: {claim: It has the best AUC on genes, <<: *synthetic, experiments: [genes], datasets: &genes [colon, leukemia]}
    markers:
      claim: It finds more known markers than logistic hard thresholding
      check: leads
      study: gene_sparsity
      datasets: *genes
      method: SHT-AUC
      rivals: [StoIHT, HSG-HT]
      metric: recall

  vrspam:
    published:
      claim: VRSPAM reaches its published AUCs
      <<: &vrspam
        check: leads
        experiments: [vrspam]
        datasets: &ten [diabetes, german, splice, usps, letter, a9a, w8a, mnist, acoustic, ijcnn1_full]
        method: VRSPAM-L2
      check: published
      table: table2
    variance:
      claim: Its update varies less than SPAM's
      <<: &convergence {check: leads, study: vrspam_convergence, datasets: *ten, method: VRSPAM-L2}
      rivals: [SPAM-L2]
      metric: variance
    faster:
      claim: It converges faster (AUC after three passes)
      <<: *convergence
      rivals: [SPAM-L2, SOLAM, OPAUC]
      passes: 3
    best: {claim: It ends with the highest AUC, <<: *vrspam, rivals: [SPAM-L2, SOLAM, OPAUC]}

  adaoam:
    published:
      claim: AdaOAM reaches its published AUCs
      <<: &benchmarks
        check: outranks
        experiments: [adaoam]
        datasets:
          [glass, heart, svmguide4, liver-disorders, balance, breast, australian, diabetes, vehicle,
           german, svmguide3, a2a, magic04, cod-rna, acoustic, poker]
        method: AdaOAM
      check: published
      table: table2
    online:
      claim: It beats the other online methods
      <<: *benchmarks
      rivals: &online [OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
    svm_perf: {claim: SVM-perf beats it, <<: *benchmarks, method: SVM-perf, rivals: [AdaOAM]}
    capo: {claim: It is at most 0.01 behind CAPO, <<: *benchmarks, check: leads, rivals: [CAPO], margin: -0.01}
    batch: {claim: It beats the batch univariate losses, <<: *benchmarks, rivals: [batch Uni-Log, batch Uni-Squ]}
    online_time:
      claim: It takes at most three times OPAUC's time
      <<: &time {<<: *benchmarks, check: leads, metric: fit_seconds}
      rivals: [OPAUC]
      within: 3
    batch_time: {claim: It is faster than SVM-perf and CAPO, <<: *time, rivals: [SVM-perf, CAPO]}
    steps:
      claim: It is less sensitive to the step than OPAUC
      check: leads
      study: step_sensitivity
      datasets: [heart, australian, vehicle, german, svmguide3, a2a, magic04, cod-rna]
      method: AdaOAM
      rivals: [OPAUC]
    text:
      claim: SAdaOAM has the best AUC on sparse text
      <<: &text
        check: leads
        experiments: [adaoam_sparse]
        datasets: [pcmac, farm_ads, sector, reuters, rcv1m, news20]
        method: SAdaOAM
        rivals: [AdaOAM, OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
    sparse: {claim: SAdaOAM has the most zero weights, <<: *text, metric: zero_weights_pct}
    anomalies:
      claim: AdaOAM has the best AUC in anomaly detection
      <<: *benchmarks
      check: leads
      experiments: [adaoam_anomaly]
      datasets: [webspam-u, smartBuilding, malware, protein-h]
      rivals: *online
