# Table 3's setting on one network, in about ten CPU-hours:
#   snakemake --cores 2 --configfile config/cpu.yaml -- results/cpu/table3.csv
name: cpu
attack:
  models: [ResNet-34]
  images:
    files: ["catdog-*.tar", PetImages, kagglecatsanddogs_5340.zip]
  splits: {finetune: 1000, fit: 1000, tune: 400, evaluate: 1500}
  finetune: {epochs: 1, head_rate: 0.0001, backbone_rate: 0.0001}
  passes: 16000
  curve: {methods: []}
  longer: {methods: [CSHT-long], seeds: 1}
  # Every row tries eight settings, and Exact four. The attacks that rise fast are judged early.
  methods:
    DF-UAP: &adam
      {towards: [0, 1], rate: [0.255, 0.75, 2.25, 7], margin: 10, batch: 8, seeds: 1,
       marks: &early [0.03125, 0.0625, 0.125]}
    HP-UAP: {<<: *adam, cutoff: 8}
    GAN:
      {rate: [0.002, 0.006, 0.02, 0.06], diversity: [0.01, 1], batch: 8, width: 8, samples: 4,
       seeds: 1, marks: *early}
    CSHT:
      marks: &late [0.25, 0.5, 0.75]
      grids:
        - {stage_length: 2, batch: 1, step: &steps [5000000, 10000000, 20000000, 40000000]}
        - {stage_length: 20, batch: 8, step: 400000}
        - {stage_length: 200, batch: 8, step: 20000}
        - {stage_length: 1000, batch: [1, 8], step: 7000}
    Exact: {step: *steps, marks: *late}
    CSHT-anchored-SGD: {step: [700, 2000, 8000, 24000], draws: 8, seeds: 1, marks: *early}
    # Stages long enough for the estimate (6) to be at work, and five times the passes.
    CSHT-long:
      {algorithm: csht, passes: 80000, stage_length: 2000, batch: 4, step: 4000,
       marks: [0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875]}
