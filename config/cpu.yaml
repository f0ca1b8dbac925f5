# Table 3's setting on one network, small enough for a CPU. recorded/cpu/ is this run:
#   snakemake --cores 2 --configfile config/cpu.yaml -- results/cpu/table3.csv
name: cpu
attack:
  models: [ResNet-34]
  precision: float32
  seeds: [0, 1, 2, 3, 4] # CSHT takes all five, and the other rows the first three
  images:
    files: ["catdog-*.tar", PetImages, kagglecatsanddogs_5340.zip]
  splits: {finetune: 1000, fit: 1000, tune: 400, evaluate: 1500}
  finetune: {epochs: 1, head_rate: 0.0001, backbone_rate: 0.0001}
  # All rows are compared at these passes. Those that need more to level off have their own.
  passes: 8000
  curve: {methods: []}
  # The rivals try four settings each, and CSHT and Exact three.
  methods:
    # The class to move towards cannot be judged in under about 600 passes.
    DF-UAP: &adam
      {towards: [0, 1], rate: [2.25, 7], margin: 10, batch: 8, seeds: 3, marks: &early [0.125, 0.25]}
    HP-UAP: {<<: *adam, cutoff: 8}
    GAN:
      {passes: 16000, rate: [0.006, 0.02], diversity: [0.01, 1], batch: 8, width: 8, samples: 2,
       seeds: 3, marks: *early}
    # Algorithm 1 needs a small step and starts slowly, so an early race would drop good settings.
    CSHT:
      {passes: 60000, marks: [0.5], grids: [{stage_length: 2000, batch: 2, step: [1500, 3000, 6000]}]}
    Exact: {passes: 30000, step: [2000000, 8000000, 32000000], marks: [0.5]}
    CSHT-anchored-SGD: {step: [2000, 8000], draws: 8, seeds: 3, marks: *early}
    Noise: {seeds: 3}
