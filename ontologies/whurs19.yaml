format_version: 1
name: whurs19
description: The 19 classes of WHU-RS19 (Xia et al., 2010), for aerial imagery down to 0.5 m.
detail: patch
patch: 600
pixel_size: [0.3, 8]
classes:
  - name: airport
    code: 1
    synonyms: [airfield, airport terminal]
    descriptions:
      - a whole airport with runways, taxiways and terminals
      - a terminal building with many small parked planes
      - an airfield with long runways and aprons
    context: [on wide flat ground]
    geometry: [long strips joined by taxiways]
    signature: [grey concrete and grass]
    parent: air transport
    confusers: [railway station]
  - name: beach
    code: 2
    synonyms: [sandy shore, coastline]
    descriptions:
      - waves breaking on a sandy beach
      - a strip of sand along the sea
      - white surf between the ocean and the sand
    context: [on the coast]
    geometry: [a long edge between land and water]
    signature: [pale sand and blue-green water]
    parent: shore and water
  - name: bridge
    code: 3
    synonyms: [road bridge, river crossing]
    descriptions:
      - a bridge across a wide river
      - a long bridge over water
      - a road that spans the water between two banks
    context: [with water on both sides]
    geometry: [a thin straight line]
    signature: [a pale deck over dark water]
    parent: road
    confusers: [viaduct, river, port]
  - name: commercial
    code: 4
    synonyms: [business district, downtown]
    descriptions:
      - high-rise office towers with long shadows
      - a city centre with tall buildings and shopping malls
      - dense downtown blocks with skyscrapers
    context: [in a city centre]
    geometry: [tall blocks on a street grid]
    signature: [grey towers and dark shadows]
    parent: commerce and industry
    confusers: [residential, industrial]
  - name: desert
    code: 5
    synonyms: [sand dunes, sandy desert]
    descriptions:
      - rippled sand dunes
      - an empty expanse of yellow sand
      - arid barren land shaped by the wind
    context: [far from any settlement]
    geometry: [waves and ripples]
    signature: [even yellow and orange]
    parent: dry land
    confusers: [mountain]
  - name: farmland
    code: 6
    synonyms: [agricultural fields, cropland]
    descriptions:
      - a patchwork of cultivated fields
      - green and brown crop fields with straight edges
      - strips of crops divided by farm tracks
    context: [in farming country]
    geometry: [rectangular plots]
    signature: ["blocks of green, yellow and brown"]
    parent: cultivated land
    confusers: [meadow]
  - name: football field
    code: 7
    synonyms: [soccer field, football stadium]
    descriptions:
      - a football pitch with white markings
      - a grass pitch inside an oval running track
      - a stadium with stands around a green field
    context: [in a town or campus]
    geometry: [a rectangle within an oval]
    signature: [green turf with white lines]
    parent: sports ground
    confusers: [park]
  - name: forest
    code: 8
    synonyms: [woodland, trees]
    descriptions:
      - a dense canopy of tree crowns
      - thick woods with no buildings
      - treetops packed closely together
    context: [in wild country]
    geometry: ["continuous, bumpy cover"]
    signature: [dark green with small shadows]
    parent: vegetation
    confusers: [meadow, river]
  - name: industrial
    code: 9
    synonyms: [factories, industrial park]
    descriptions:
      - factories and warehouses with large metal roofs
      - long workshops with blue and white roofs
      - an industrial estate with sheds and yards
    context: [at the edge of a city]
    geometry: [rows of large rectangles]
    signature: ["blue, white and grey roofs"]
    parent: commerce and industry
    confusers: [commercial]
  - name: meadow
    code: 10
    synonyms: [grassland, grass field]
    descriptions:
      - a plain expanse of green grass
      - smooth open grassland with a few trees
      - an empty grassy pasture
    context: [in open country]
    geometry: [flat and without shapes]
    signature: [an even green]
    parent: vegetation
    confusers: [farmland, forest]
  - name: mountain
    code: 11
    synonyms: [mountain range, rugged hills]
    descriptions:
      - mountain ridges and deep valleys
      - steep rocky slopes with shadows
      - folded hills cut by ravines
    context: [in remote highlands]
    geometry: [branching ridges]
    signature: [lit and shaded slopes]
    parent: highland
    confusers: [desert]
  - name: park
    code: 12
    synonyms: [city park, public gardens]
    descriptions:
      - a city park with lawns, trees, paths and a lake
      - landscaped gardens surrounded by buildings
      - an amusement park among trees
    context: [inside a city]
    geometry: [winding paths]
    signature: [green among grey blocks]
    parent: vegetation
    confusers: [pond, football field]
  - name: parking
    code: 13
    synonyms: [car park, parked cars]
    descriptions:
      - rows of parked cars
      - an asphalt lot with marked parking spaces
      - many vehicles parked side by side
    context: [beside shops or offices]
    geometry: [regular rows of small rectangles]
    signature: [coloured cars on grey asphalt]
    parent: road
  - name: pond
    code: 14
    synonyms: [small lake, reservoir]
    descriptions:
      - a small pond surrounded by land
      - a pool of still water among fields or houses
      - a small reservoir with grassy banks
    context: [among fields or buildings]
    geometry: ["a closed, rounded outline"]
    signature: [smooth dark green water]
    parent: shore and water
    confusers: [park, river]
  - name: port
    code: 15
    synonyms: [harbour, docks]
    descriptions:
      - a harbour with piers and moored ships
      - a marina with rows of boats
      - quays with cranes and containers
    context: [on the waterfront]
    geometry: [piers that reach into the water]
    signature: [hulls and quays on dark water]
    parent: water transport
    confusers: [bridge]
  - name: railway station
    code: 16
    synonyms: [train station, rail terminal]
    descriptions:
      - a train station with long platform roofs over the tracks
      - a station hall beside many rail lines
      - trains at covered platforms
    context: [in a city]
    geometry: [tracks that fan out under a large roof]
    signature: [long roofs over brown tracks]
    parent: rail transport
    confusers: [viaduct, airport]
  - name: residential
    code: 17
    synonyms: [residential area, housing estate]
    descriptions:
      - a neighbourhood with rows of houses
      - many small rooftops along streets
      - regular blocks of apartment buildings
    context: [in a city or suburb]
    geometry: [rows of similar buildings]
    signature: [small red and grey roofs]
    parent: housing
    confusers: [commercial]
  - name: river
    code: 18
    synonyms: [stream, waterway]
    descriptions:
      - a river winding through the land
      - a channel of water between wooded banks
      - a meandering river with sandbanks
    context: [with land on both banks]
    geometry: ["a long, curving band"]
    signature: [a ribbon of green or brown water]
    parent: shore and water
    confusers: [pond, bridge, forest]
  - name: viaduct
    code: 19
    synonyms: [highway interchange, flyover]
    descriptions:
      - a multi-level interchange with looping ramps
      - a cloverleaf junction of highways
      - elevated roads crossing each other
    context: [on a motorway]
    geometry: [loops and curves]
    signature: [grey ramps around green islands]
    parent: road
    confusers: [bridge, railway station]
ambiguity_groups:
  - [commercial, industrial]
  - [river, pond]
  - [port, bridge]
  - [farmland, meadow]
