# Cuts config/cpu.yaml to about five CPU-hours. recorded/cpu/ is this run:
#   snakemake --cores 2 --configfile config/cpu.yaml config/brief.yaml -- results/cpu/table3.csv
attack:
  passes: 4000
  longer: {methods: []}
  # Shorter runs on the tuning images narrowed these grids.
  methods:
    # The class to move towards cannot be judged in under about 600 passes.
    DF-UAP: &adam {rate: 7, marks: &mark [0.1875]}
    HP-UAP: *adam
    GAN: {rate: [0.006, 0.02], samples: 2, marks: [0.125, 0.1875]}
    # Algorithm 1 needs a small step, and so more passes. An early race would drop this setting.
    CSHT:
      {passes: 30000, grids: [{stage_length: 2000, batch: 2, step: 3000}], marks: [0.25, 0.5, 0.8]}
    Exact: {passes: 30000, step: 8000000, marks: [0.25, 0.5, 0.8]}
    CSHT-anchored-SGD: {step: 8000, marks: *mark}
