format_version: 1
name: landcover
description: General land cover, with the codes and colours of ESA WorldCover, and cloud.
detail: fine
pixel_size: [0.1, 60]
classes:
  - name: trees
    code: 10
    colour: "#006400"
    synonyms: [forest, woodland, tree cover]
    descriptions:
      - dense forest
      - a canopy of tree crowns
      - forested hills and mountain slopes
      - a conifer forest
    parent: vegetation
    confusers: [shrubland, cropland]
  - name: shrubland
    code: 20
    colour: "#ffbb22"
    synonyms: [scrub, shrubs, chaparral]
    descriptions:
      - dry scrub with scattered bushes
      - brown hills with sparse low vegetation
    parent: vegetation
    confusers: [grassland, bare]
  - name: grassland
    code: 30
    colour: "#ffff4c"
    synonyms: [meadow, pasture, grass]
    descriptions:
      - an open green meadow
      - a lawn of short grass
      - dry grassland and steppe
      - flat open ground covered in grass
      - green pastures
    parent: vegetation
    confusers: [cropland, shrubland]
  - name: cropland
    code: 40
    colour: "#f096ff"
    synonyms: [farmland, agricultural fields, crops]
    descriptions:
      - a patchwork of rectangular farm fields
      - a ploughed field with parallel furrows
      - rows of crops
      - vineyards and orchards
    parent: vegetation
    confusers: [grassland, bare]
  - name: built-up
    code: 50
    colour: "#fa0000"
    synonyms: [urban area, buildings, city]
    descriptions:
      - a dense town with streets and houses
      - roofs of buildings
      - industrial buildings and warehouses
      - asphalt roads and parking lots
    parent: human-made ground
    confusers: [bare]
  - name: bare
    code: 60
    colour: "#b4b4b4"
    synonyms: [bare land, desert, barren ground]
    descriptions:
      - sandy desert with dunes
      - bare soil and dirt
      - bare grey rock and scree
      - a sandy beach
    parent: barren ground
    confusers: [built-up, shrubland]
  - name: snow and ice
    code: 70
    colour: "#f0f0f0"
    synonyms: [snow, glacier, ice]
    descriptions:
      - snow covered mountains
      - a white glacier with crevasses
    parent: barren ground
    confusers: [cloud]
  - name: water
    code: 80
    colour: "#0064c8"
    synonyms: [sea, lake, river]
    descriptions:
      - open sea
      - the calm dark surface of a lake
      - blue green water
      - muddy brown water
      - featureless black water
      - a dark green pond
      - a smooth grey bay
    parent: water
    confusers: [wetland]
  - name: wetland
    code: 90
    colour: "#0096a0"
    synonyms: [marsh, swamp]
    descriptions:
      - salt marsh with winding tidal creeks
      - tidal mudflats and reed beds
    parent: water
    confusers: [water, grassland]
  - name: cloud
    code: 200
    colour: "#d8dcf0"
    unobserved: true
    synonyms: [clouds]
    descriptions:
      - thick white clouds
      - white cumulus clouds above the ground
      - thin wispy clouds
    parent: sky
    confusers: [snow and ice]
ambiguity_groups:
  - [shrubland, grassland, cropland]
  - [snow and ice, cloud]
