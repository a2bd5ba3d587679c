format_version: 1
name: aid
description: The 30 classes of AID (Xia et al., 2017), for aerial imagery from 0.5 m to 8 m.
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
  - name: bare land
    code: 2
    synonyms: [bare soil, vacant land]
    descriptions:
      - cleared ground with exposed earth and vehicle tracks
      - an empty dirt lot awaiting construction
      - levelled bare soil with patches of weeds
    context: [at the edge of a town]
    geometry: [irregular patches and tracks]
    signature: [blotchy brown and beige]
    parent: dry land
    confusers: [desert]
  - name: baseball field
    code: 3
    synonyms: [baseball diamond, ballpark]
    descriptions:
      - a baseball diamond with a dirt infield and grass outfield
      - fan-shaped softball fields
      - a pitcher's mound and bases
    context: [in a sports park]
    geometry: [a fan with a diamond at its corner]
    signature: [orange dirt on green grass]
    parent: sports ground
    confusers: [playground]
  - name: beach
    code: 4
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
    code: 5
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
  - name: center
    code: 6
    synonyms: [convention centre, exhibition hall]
    descriptions:
      - one large modern building with an unusual roof
      - a domed cultural centre or concert hall
      - a landmark building with a round, closed roof
    context: [in a city]
    geometry: [a single large curved shape]
    signature: [a shining white or silver roof]
    parent: public building
    confusers: [church, square]
  - name: church
    code: 7
    synonyms: [cathedral, chapel]
    descriptions:
      - a church with a steeple and a cross-shaped roof
      - a cathedral with domes and towers
      - an old basilica among town houses
    context: [in an old town]
    geometry: [a long nave with a tower]
    signature: [a steep roof with a pointed shadow]
    parent: public building
    confusers: [center]
  - name: commercial
    code: 8
    synonyms: [business district, downtown]
    descriptions:
      - high-rise office towers with long shadows
      - a city centre with tall buildings and shopping malls
      - dense downtown blocks with skyscrapers
    context: [in a city centre]
    geometry: [tall blocks on a street grid]
    signature: [grey towers and dark shadows]
    parent: commerce and industry
    confusers: [dense residential, industrial, school]
  - name: dense residential
    code: 9
    synonyms: [dense housing, crowded neighbourhood]
    descriptions:
      - houses packed tightly together with few trees
      - rows of closely spaced rooftops
      - crowded blocks of apartments and townhouses
    context: [in a city]
    geometry: [tight rows along narrow streets]
    signature: [roofs with hardly any green]
    parent: housing
    confusers: [medium residential, commercial]
  - name: desert
    code: 10
    synonyms: [sand dunes, sandy desert]
    descriptions:
      - rippled sand dunes
      - an empty expanse of yellow sand
      - arid barren land shaped by the wind
    context: [far from any settlement]
    geometry: [waves and ripples]
    signature: [even yellow and orange]
    parent: dry land
    confusers: [bare land, mountain]
  - name: farmland
    code: 11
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
  - name: forest
    code: 12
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
    code: 13
    synonyms: [factories, industrial park]
    descriptions:
      - factories and warehouses with large metal roofs
      - long workshops with blue and white roofs
      - an industrial estate with sheds and yards
    context: [at the edge of a city]
    geometry: [rows of large rectangles]
    signature: ["blue, white and grey roofs"]
    parent: commerce and industry
    confusers: [commercial, storage tanks]
  - name: meadow
    code: 14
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
  - name: medium residential
    code: 15
    synonyms: [suburban houses, suburb]
    descriptions:
      - detached houses with lawns and trees along a street
      - a leafy suburban neighbourhood
      - family homes with gardens and driveways
    context: [in the suburbs]
    geometry: [evenly spaced houses]
    signature: [roofs mixed with green gardens]
    parent: housing
    confusers: [dense residential, sparse residential]
  - name: mountain
    code: 16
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
    code: 17
    synonyms: [city park, public gardens]
    descriptions:
      - a city park with lawns, trees, paths and a lake
      - landscaped gardens surrounded by buildings
      - an amusement park among trees
    context: [inside a city]
    geometry: [winding paths]
    signature: [green among grey blocks]
    parent: vegetation
    confusers: [resort, pond]
  - name: parking
    code: 18
    synonyms: [car park, parked cars]
    descriptions:
      - rows of parked cars
      - an asphalt lot with marked parking spaces
      - many vehicles parked side by side
    context: [beside shops or offices]
    geometry: [regular rows of small rectangles]
    signature: [coloured cars on grey asphalt]
    parent: road
  - name: playground
    code: 19
    synonyms: [running track, school sports field]
    descriptions:
      - an oval running track around a grass field
      - a red athletics track with a football pitch inside
      - an open soccer field without stands
    context: [beside a school]
    geometry: [an oval ring around a rectangle]
    signature: [red lanes around green turf]
    parent: sports ground
    confusers: [stadium, baseball field]
  - name: pond
    code: 20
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
    code: 21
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
    code: 22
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
  - name: resort
    code: 23
    synonyms: [holiday resort, hotel complex]
    descriptions:
      - a hotel complex with swimming pools and palm trees
      - holiday villas around blue pools
      - a seaside resort with gardens
    context: [near a beach or lake]
    geometry: [curved pools among buildings]
    signature: [turquoise pools and red roofs]
    parent: housing
    confusers: [park]
  - name: river
    code: 24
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
  - name: school
    code: 25
    synonyms: [school campus, university]
    descriptions:
      - a campus with teaching buildings and a sports field
      - university halls among lawns with a running track
      - classroom blocks around courtyards
    context: [inside a town]
    geometry: [a group of long buildings and an oval track]
    signature: ["roofs, trees and a red track"]
    parent: public building
    confusers: [commercial]
  - name: sparse residential
    code: 26
    synonyms: [isolated house, rural homes]
    descriptions:
      - a single house surrounded by trees and lawn
      - a few scattered houses on large plots
      - a country home with a long driveway
    context: [in the countryside]
    geometry: [one or two buildings in open land]
    signature: [mostly green with a lone roof]
    parent: housing
    confusers: [medium residential]
  - name: square
    code: 27
    synonyms: [city square, plaza]
    descriptions:
      - a paved public plaza with a monument or fountain
      - an open town square with geometric paving and lawns
      - a pedestrian square surrounded by streets
    context: [in a city centre]
    geometry: [a symmetrical open space]
    signature: [pale paving with green beds]
    parent: public building
    confusers: [center]
  - name: stadium
    code: 28
    synonyms: [sports arena, football stadium]
    descriptions:
      - a large stadium with tiers of seats around the pitch
      - a bowl-shaped arena with roofed grandstands
      - a big sports stadium that casts a shadow
    context: [among car parks in a city]
    geometry: [a tall oval bowl]
    signature: [a ring of stands around green turf]
    parent: sports ground
    confusers: [playground]
  - name: storage tanks
    code: 29
    synonyms: [oil tanks, tank farm]
    descriptions:
      - round white storage tanks
      - cylindrical fuel tanks with pipes
      - a cluster of circular tanks at a refinery
    context: [at an industrial site]
    geometry: [circles with shadows]
    signature: [white discs on bare ground]
    parent: commerce and industry
    confusers: [industrial]
  - name: viaduct
    code: 30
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
  - [dense residential, medium residential, sparse residential]
  - [playground, stadium, baseball field]
  - [church, center, square, school, resort]
  - [commercial, industrial, storage tanks]
  - [river, pond]
  - [port, bridge]
  - [desert, bare land]
  - [farmland, meadow]
