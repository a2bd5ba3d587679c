format_version: 1
name: eurosat
description: The ten classes of EuroSAT (Helber et al., 2019), for Sentinel-2 at 10 m.
detail: patch
patch: 640m
pixel_size: [5, 30]
classes:
  - name: annual crop
    code: 1
    colour: "#f0d264"
    synonyms: [arable land, crop fields]
    descriptions:
      - big geometric crop fields
      - wide strips of harvested cereal fields
      - flat farmland with strips of wheat and bare soil
      - large smooth fields with straight edges and irrigation circles
    context: [on a farmed plain]
    geometry: [large rectangles with straight boundaries]
    signature: ["smooth blocks of tan, pink and green"]
    parent: farmland
    confusers: [permanent crop, pasture]
  - name: forest
    code: 2
    colour: "#1e6e32"
    synonyms: [woodland, dense forest]
    descriptions:
      - dark teal forest with faint texture
      - dense dark woods with a fine grainy texture
      - rainforest canopy under haze
      - a dark blue-green expanse of trees
    context: [far from fields and towns]
    geometry: [continuous cover without lines]
    signature: [dark green and finely mottled]
    parent: natural vegetation
    confusers: [pasture, sea or lake]
  - name: herbaceous vegetation
    code: 3
    colour: "#b4be6e"
    synonyms: [natural grassland, scrubland]
    descriptions:
      - hazy brown hills and ridges
      - tundra and moorland
      - blurry purple-brown heathland
      - arid shrubland with dry valleys
    context: [on uncultivated hills]
    geometry: [irregular shapes without field boundaries]
    signature: ["mottled brown, grey and olive"]
    parent: natural vegetation
    confusers: [permanent crop, pasture]
  - name: highway
    code: 4
    colour: "#5a5a5a"
    synonyms: [motorway, major road]
    descriptions:
      - roads and a railway line through fields
      - a straight motorway through farmland
      - a highway junction in the countryside
      - an expressway passing a village
    context: [between fields and towns]
    geometry: ["a long, narrow line"]
    signature: [a pale grey strip]
    parent: built-up land
    confusers: [river]
  - name: industrial
    code: 5
    colour: "#a050b4"
    synonyms: [industrial buildings, factories and warehouses]
    descriptions:
      - large warehouses with bright white roofs
      - an industrial complex with large buildings
      - warehouses and distribution centres
      - big flat-roofed commercial buildings
    context: [at the edge of a city]
    geometry: [large rectangular blocks]
    signature: [white and grey roofs]
    parent: built-up land
    confusers: [residential]
  - name: pasture
    code: 6
    colour: "#82d25a"
    synonyms: [green meadows, grazing land]
    descriptions:
      - Irish countryside with green fields
      - blurry green grassland parcels
      - lush green grass fields divided by hedgerows
      - a patchwork of bright green paddocks
    context: [in damp green countryside]
    geometry: [small irregular fields]
    signature: ["even, fresh green"]
    parent: farmland
    confusers: [annual crop, forest, herbaceous vegetation]
  - name: permanent crop
    code: 7
    colour: "#d28c3c"
    synonyms: [orchards, vineyards]
    descriptions:
      - olive groves and vineyards on dry soil
      - olive plantations in Spain
      - beige and brown farmland with many small parcels
      - vineyards around a village
    context: [in dry Mediterranean countryside]
    geometry: ["many small, finely textured plots"]
    signature: [speckled beige and olive]
    parent: farmland
    confusers: [annual crop, herbaceous vegetation]
  - name: residential
    code: 8
    colour: "#dc3c3c"
    synonyms: [residential buildings, urban housing]
    descriptions:
      - a dense town with small houses and streets
      - a suburban neighbourhood with red roofs and gardens
      - a town with winding streets
      - a city with a fine grid of streets
    context: [in a town or suburb]
    geometry: [a fine network of streets]
    signature: [speckled grey and red roofs]
    parent: built-up land
    confusers: [industrial]
  - name: river
    code: 9
    colour: "#50b4e6"
    synonyms: [waterway, canal]
    descriptions:
      - a broad shipping canal
      - a dark channel of water between green banks
      - a wide river winding through fields
      - a canal crossing the countryside
    context: [with land on both banks]
    geometry: ["a broad, curving band"]
    signature: [a smooth blue-green ribbon]
    parent: water
    confusers: [highway, sea or lake]
  - name: sea or lake
    code: 10
    colour: "#1e50a0"
    synonyms: [sea, lake, open water]
    descriptions:
      - calm sea with nothing on it
      - featureless open ocean
      - plain blue water
      - a uniform blue expanse with no texture
    context: [far from the shore]
    geometry: [flat and without shapes]
    signature: [an even deep blue or green]
    parent: water
    confusers: [forest, river]
ambiguity_groups:
  - [annual crop, permanent crop, pasture, forest, herbaceous vegetation]
  - [highway, river]
  - [industrial, residential]
