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
      - a patchwork of large rectangular arable fields
      - ploughed and harvested fields in brown, beige and green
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
      - an unbroken dark green tree canopy
      - dense dark woods with a fine grainy texture
      - hills covered in coniferous and deciduous trees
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
      - wild hillsides with dry grass and low shrubs
      - rough moorland and heath without fields
      - brown and olive slopes cut by gullies
      - uncultivated steppe with patchy scrub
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
      - a long highway crossing farmland
      - a thin grey road running through the countryside
      - a motorway with an interchange
      - a paved road cutting across fields and villages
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
      - an industrial estate with factories and car parks
      - big flat-roofed commercial buildings
      - a logistics park with large sheds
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
      - lush green grass fields divided by hedgerows
      - small green meadows with scattered trees
      - flat green grazing fields with ditches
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
      - a dense mosaic of small orchard plots
      - rows of fruit trees in small brown parcels
      - Mediterranean plantations with tracks and farmhouses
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
      - a city with a fine grid of streets
      - a housing area with many tiny rooftops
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
      - a wide river winding through fields
      - a dark channel of water between green banks
      - a river bend lined with trees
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
      - a plain dark blue water surface
      - featureless open ocean
      - calm turquoise lake water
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
