entries:
  - {name: cloud, ordinary: true}
  - {name: burn scar, dark: true}
  - mine
  - forest
  - sea
  - field
