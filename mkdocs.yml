site_name: The TileLang Cookbook
site_description: From DSL to cubin. Learn TileLang from kernels that compile with no GPU and run fast on one.
site_url: !ENV [SITE_URL, ""]
repo_url: !ENV [REPO_URL, null]
copyright: MIT licence. Written for TileLang 0.1.16.
strict: true

exclude_docs: |
  /recorded/
  /benchmarks.yml
  /glossary.yml
  /translations/
  __pycache__/

not_in_nav: |
  /07_every_pass.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  custom_dir: overrides
  font: false # Material would fetch its fonts from Google
  logo: assets/logo.svg
  favicon: assets/logo.svg
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light mode }
  features:
    - content.code.copy
    - content.tabs.link
    - content.tooltips
    - navigation.footer
    - navigation.prune # the list of examples is only on their own pages
    - navigation.sections

extra:
  generator: false
  alternate: true # puts overrides/partials/alternate.html in the header

extra_css: [assets/book.css, assets/figures.css, assets/search/search.css, assets/tile_map.css]
extra_javascript:
  - assets/book.js
  - assets/tile_map.js
  - { path: assets/search/box.js, type: module }

plugins:
  - search # only puts overrides/partials/search.html in the header: the index is the book's own
  - tilebook:
      headline_gpu: NVIDIA H200
      language: !ENV [TILEBOOK_LANGUAGE, en] # `tilebook build` runs MkDocs once for each
  - mkdocs-jupyter:
      include: ["*.ipynb"]
      ignore: ["*.md", "*.py"]
      ignore_h1_titles: true # a notebook keeps the name that `nav` gives it
      execute: false # `make record` runs them
      cache: false

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - md_in_html
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.details
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }

nav:
  - Home: index.md
  - Take a fast kernel: fast_kernels.md
  - Recipes: recipes.md
  - 00 Start here: 00_start_here.md
  - 01 From Python to cubin: 01_from_python_to_cubin.md
  - Learn by doing:
      - 02 How a GPU runs a kernel: 02_how_a_gpu_runs_a_kernel.md
      - 03 The tile language: 03_tile_language.md
      - 04 Control flow, reductions and atomics: 04_control_flow.md
      - Exercises: exercises/index.md
      - Running a kernel on the CPU: running_on_the_cpu.md
      - Labs: labs.md
  - The compiler:
      - 05 TIR: 05_tir.md
      - 06 Passes: 06_passes.md
      - "Notebook: passes, one at a time": notebooks/passes.ipynb
      - 07 The lowering pipeline: 07_lowering_pipeline.md
      - 08 Layouts and fragments: 08_layouts.md
      - 09 Pipelining and warp specialization: 09_pipelining.md
      - 10 Code generation: 10_codegen.md
      - 11 The JIT: 11_jit.md
      - Explain your kernel: explain.md
      - Test your kernels with no GPU: testing.md
  - Fast kernels:
      - 12 Measuring: 12_measuring.md
      - "Notebook: the roofline": notebooks/roofline.ipynb
      - 13 The GEMM ladder: 13_gemm.md
      - 14 Autotuning and fusion: 14_autotuning_and_fusion.md
      - 15 Online softmax: 15_online_softmax.md
      - "Notebook: online softmax": notebooks/online_softmax.ipynb
      - 16 FlashAttention forward: 16_flash_attention.md
      - 17 Hopper: 17_hopper.md
      - 17b Attention on Hopper: 17_hopper_attention.md
      - 18 Quantization: 18_quantization.md
  - Debugging and contributing:
      - 19 Debugging: 19_debugging.md
      - 27 Why is it slow?: 27_why_is_it_slow.md
      - 20 Writing a pass: 20_writing_a_pass.md
  - A real model:
      - 21 Linear layers: 21_linear.md
      - 22 Attention as models call it: 22_attention.md
      - 23 Decoding: 23_decoding.md
      - 24 A language model: 24_language_model.md
      - Operators: operators.md
  - Training:
      - 25 Gradients: 25_gradients.md
      - 26 FlashAttention backward: 26_attention_backward.md
  - Reference:
      - A TIR cheat sheet: A_tir_cheat_sheet.md
      - B Source map: B_source_map.md
      - C Glossary: C_glossary.md
      - D The ecosystem: D_ecosystem.md
      - E Compiler background: E_compiler_background.md
      - F Eager style and the CuTe DSL: F_eager_and_cute_dsl.md
      - G Python and PyTorch: G_python_and_pytorch.md
      - H Attention background: H_attention_background.md
      - I Error catalogue: I_error_catalogue.md
      - J Study plan and checklist: J_study_plan.md
      - K From Triton and CUDA: K_from_triton_and_cuda.md
      - Benchmarks: benchmarks.md
      - Examples: examples/index.md
