site_name: Troupe
docs_dir: ../../docs
use_directory_urls: false
theme:
  name: material
  font: false  # It would be loaded from another site.
  features: [navigation.sections]
extra_css: [site.css]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.superfences
  - pymdownx.highlight
hooks: [hooks.py]
