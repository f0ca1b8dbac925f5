# What each paper's target builds, under results/<paper>/.
# docs/extending.md explains the kinds of table and figure.
papers:
  csht:
    caveat: >-
      The paper's appendices, which hold its proofs, settings and sensitivity study, were not available.
    tables:
      table1: {kind: datasets, experiment: table2, caption: The datasets.}
      table2: {kind: scores, experiment: table2, published: "2", published_runs: 3, caption: "Test AUC, mean ± standard deviation over seeds."}
      same_features:
        kind: scores
        experiment: same_features
        caption: Test AUC with every method on one set of Fourier features.
      minimiser:
        kind: scores
        experiment: minimiser
        caption: Test AUC of Table 2's linear methods, and of the exact minimiser of their loss.
      losses:
        kind: scores
        experiment: losses
        caption: Test AUC of CSHT, and of the exact minimisers of two losses on all of its features.
      compositional: {kind: scores, experiment: compositional, caption: Test AUC at the end of Figure 1.}
      ranks: {kind: ranks, experiment: table2, caption: Table 2's methods across its datasets.}
      costs:
        kind: scores
        experiment: table2
        metrics: [fit_seconds, epochs, nonzeros]
        caption: "The cost of Table 2's final fits: CPU seconds, passes over the rows, and nonzero weights."
    figures:
      figure1: {kind: oracle_calls, study: oracle_calls, caption: "Test AUC against oracle calls, on one set of Fourier features. Bands are a standard error either side, without the part that a split gives all methods alike."}
      convergence:
        kind: curves
        study: oracle_calls
        x: [oracle_calls, seconds]
        y: [gap, auc]
        caption: Objective gap and test AUC against oracle calls and CPU time. The rivals also pay an l1 penalty.
      theorem: {kind: floors, study: theorem, caption: "The median objective gap by stage, on the inputs. A linear rate is a straight line in the lower row."}
      theorem_fourier: {kind: floors, study: theorem_fourier, caption: "The median objective gap by stage, on Fourier features."}
      critical_difference: {kind: ranks, experiments: [table2], caption: Mean ranks of Table 2's methods.}
      sensitivity: {kind: sensitivity, study: sensitivity, caption: CSHT's test AUC as one setting leaves its tuned value.}

  sht_auc:
    tables:
      # The paper does not say how often it drew its synthetic data. We take 20, as for its genes.
      table1: {kind: scores, experiment: synthetic, published: I, published_runs: 20, caption: Test AUC on synthetic data with 5% positives.}
      fresh_draw:
        kind: scores
        experiment: synthetic
        metrics: [fresh_auc]
        caption: AUC of Table I's models on 10,000 fresh rows.
      table2:
        kind: scores
        experiment: synthetic
        metrics: [f1, jaccard, top_f1]
        published: II
        published_runs: 20
        caption: Recovery of the true support on synthetic data with 5% positives. top_f1 takes each method's k* largest weights.
      table3: {kind: scores, experiment: genes, published: III, published_runs: 100, caption: Test AUC on gene expression data.}
      table4: {kind: markers, experiment: genes, dataset: leukemia, caption: Share of runs that select each known leukemia marker.}
      table5: {kind: markers, experiment: genes, dataset: colon, caption: Share of runs that select each known colon cancer marker.}
    figures:
      figure1: {kind: imbalance_convergence, study: sht_convergence, caption: SHT-AUC's convergence at three class ratios with the step p(1-p)/100.}
      figure2: {kind: imbalance, experiments: [synthetic, imbalance], caption: AUC and the F1 of the k* largest weights against the share of positives.}
      figure3: {kind: auc_by_k, study: gene_sparsity, caption: Test AUC against k; methods without k are level lines.}
      figure4: {kind: markers_by_k, study: gene_sparsity, caption: "Known markers selected, over the genes selected and over the markers."}

  vrspam:
    tables:
      table1: {kind: datasets, experiment: vrspam, caption: The datasets.}
      table2: {kind: scores, experiment: vrspam, published: "2", published_runs: 20, caption: "Test AUC, mean ± standard deviation over splits."}
      ranks: {kind: ranks, experiment: vrspam, caption: Table 2's methods across its datasets.}
    figures:
      figure1: {kind: variance, study: vrspam_convergence, caption: "Variance of the update, and test AUC, by pass."}
      convergence:
        kind: curves
        study: vrspam_convergence
        x: [epochs, seconds]
        y: [gap, auc]
        caption: Objective gap and test AUC against passes and CPU time. Each method levels off where its tuned penalty holds it.
      critical_difference: {kind: ranks, experiments: [vrspam], caption: Mean ranks of Table 2's methods.}

  adaoam:
    tables:
      table1: {kind: datasets, experiment: adaoam, caption: The benchmark datasets.}
      table2:
        kind: scores
        experiment: adaoam
        methods: &online [AdaOAM, OPAUC, OAMseq, OAMgra, online Uni-Log, online Uni-Exp]
        against: AdaOAM
        published: "2"
        published_runs: 20
        caption: Test AUC of the online methods.
      table3:
        kind: scores
        experiment: adaoam
        methods: &batch [AdaOAM, SVM-perf, CAPO, batch Uni-Log, batch Uni-Squ]
        against: AdaOAM
        published: "3"
        published_runs: 20
        caption: Test AUC of AdaOAM and the batch methods.
      table4: {kind: datasets, experiment: adaoam_sparse, caption: The sparse datasets.}
      table5: {kind: scores, experiment: adaoam_sparse, against: SAdaOAM, published: "5", published_runs: 20, caption: Test AUC on sparse text.}
      table6:
        kind: scores
        experiment: adaoam_sparse
        metrics: [zero_weights_pct]
        against: SAdaOAM
        published: "6"
        published_runs: 20
        caption: Percentage of weights that are zero.
      table7: {kind: datasets, experiment: adaoam_anomaly, caption: The anomaly datasets.}
      table8: {kind: scores, experiment: adaoam_anomaly, against: AdaOAM, published: "8", published_runs: 20, caption: Test AUC on anomaly detection.}
      ranks: {kind: ranks, experiment: adaoam, against: AdaOAM, caption: The methods of Tables 2 and 3 across the datasets.}
    figures:
      figure1: {kind: run_time, experiments: [adaoam], methods: *online, caption: Time of one fit of each online method.}
      figure2: {kind: run_time, experiments: [adaoam], methods: *batch, caption: Time of one fit of AdaOAM and the batch methods.}
      figure3: {kind: online, study: online, caption: Test AUC along the single pass.}
      figure4: {kind: auc_by_step, study: step_sensitivity, caption: Test AUC against the step size; a diverged fit counts as 0.5.}
      figure5: {kind: auc_by_density, study: sparsity, caption: SAdaOAM's test AUC against its share of nonzero weights.}
      figure6: {kind: run_time, experiments: [adaoam_anomaly], caption: Time of one fit on the anomaly datasets.}
      critical_difference: {kind: ranks, experiments: [adaoam], caption: Mean ranks of the methods of Tables 2 and 3.}
