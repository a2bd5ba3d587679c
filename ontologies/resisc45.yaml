format_version: 1
name: resisc45
description: The 45 classes of NWPU-RESISC45 (Cheng, Han and Lu, 2017), for imagery from 0.2 m to 30 m.
detail: patch
patch: 256
pixel_size: [0.2, 30]
classes:
  - name: airplane
    code: 1
    synonyms: [aircraft, parked jet]
    descriptions:
      - airplanes parked on the tarmac
      - a passenger jet with wings and tail
      - a close view of aircraft on an apron
    context: [at an airport gate]
    geometry: [a fuselage with swept wings]
    signature: [white aircraft on grey concrete]
    parent: air transport
    confusers: [airport]
  - name: airport
    code: 2
    synonyms: [airfield, airport terminal]
    descriptions:
      - a whole airport with runways, taxiways and terminals
      - a terminal building with many small parked planes
      - an airfield with long runways and aprons
    context: [on wide flat ground]
    geometry: [long strips joined by taxiways]
    signature: [grey concrete and grass]
    parent: air transport
    confusers: [airplane, runway, railway station]
  - name: baseball diamond
    code: 3
    synonyms: [baseball field, ballpark]
    descriptions:
      - a baseball diamond with a dirt infield and grass outfield
      - fan-shaped softball fields
      - a pitcher's mound and bases
    context: [in a sports park]
    geometry: [a fan with a diamond at its corner]
    signature: [orange dirt on green grass]
    parent: sports ground
    confusers: [golf course]
  - name: basketball court
    code: 4
    synonyms: [outdoor basketball court]
    descriptions:
      - a basketball court with painted keys and three-point arcs
      - hard courts with hoops and a centre circle
      - red and green basketball courts
    context: [in a schoolyard or park]
    geometry: [a small rectangle with arcs]
    signature: [painted lines on a hard surface]
    parent: sports ground
    confusers: [tennis court]
  - name: beach
    code: 5
    synonyms: [sandy shore, coastline]
    descriptions:
      - waves breaking on a sandy beach
      - a strip of sand along the sea
      - white surf between the ocean and the sand
    context: [on the coast]
    geometry: [a long edge between land and water]
    signature: [pale sand and blue-green water]
    parent: shore and water
    confusers: [island]
  - name: bridge
    code: 6
    synonyms: [road bridge, river crossing]
    descriptions:
      - a bridge across a wide river
      - a long bridge over water
      - a road that spans the water between two banks
    context: [with water on both sides]
    geometry: [a thin straight line]
    signature: [a pale deck over dark water]
    parent: road
    confusers: [river]
  - name: chaparral
    code: 7
    synonyms: [shrubland, desert scrub]
    descriptions:
      - scattered shrubs on dry sandy ground
      - dark bushes dotted over bare soil
      - sparse scrub in arid land
    context: [in dry country]
    geometry: [many small dots]
    signature: [dark specks on beige]
    parent: dry land
    confusers: [desert]
  - name: church
    code: 8
    synonyms: [cathedral, chapel]
    descriptions:
      - a church with a steeple and a cross-shaped roof
      - a cathedral with domes and towers
      - an old basilica among town houses
    context: [in an old town]
    geometry: [a long nave with a tower]
    signature: [a steep roof with a pointed shadow]
    parent: public building
    confusers: [palace]
  - name: circular farmland
    code: 9
    synonyms: [centre pivot irrigation, crop circles]
    descriptions:
      - round irrigated fields
      - green circles of crops on dry land
      - a grid of circular fields
    context: [on a dry plain]
    geometry: [large circles]
    signature: [green and brown discs]
    parent: cultivated land
    confusers: [rectangular farmland]
  - name: cloud
    code: 10
    synonyms: [clouds, cloud cover]
    descriptions:
      - white clouds over the land or sea
      - puffy cumulus clouds with shadows
      - thick cloud that hides the ground
    context: [high above the ground]
    geometry: [soft billowing shapes]
    signature: ["bright, fuzzy white"]
    parent: sky
    confusers: [sea ice]
  - name: commercial area
    code: 11
    synonyms: [business district, downtown]
    descriptions:
      - high-rise office towers with long shadows
      - a city centre with tall buildings and shopping malls
      - dense downtown blocks with skyscrapers
    context: [in a city centre]
    geometry: [tall blocks on a street grid]
    signature: [grey towers and dark shadows]
    parent: commerce and industry
    confusers: [dense residential, industrial area]
  - name: dense residential
    code: 12
    synonyms: [dense housing, crowded neighbourhood]
    descriptions:
      - houses packed tightly together with few trees
      - rows of closely spaced rooftops
      - crowded blocks of apartments and townhouses
    context: [in a city]
    geometry: [tight rows along narrow streets]
    signature: [roofs with hardly any green]
    parent: housing
    confusers: [medium residential, mobile home park, commercial area]
  - name: desert
    code: 13
    synonyms: [sand dunes, sandy desert]
    descriptions:
      - rippled sand dunes
      - an empty expanse of yellow sand
      - arid barren land shaped by the wind
    context: [far from any settlement]
    geometry: [waves and ripples]
    signature: [even yellow and orange]
    parent: dry land
    confusers: [chaparral, mountain]
  - name: forest
    code: 14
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
  - name: freeway
    code: 15
    synonyms: [highway, motorway]
    descriptions:
      - a straight multi-lane highway with cars
      - parallel carriageways with a median strip
      - traffic on a wide road
    context: [between verges]
    geometry: [long parallel lanes]
    signature: [grey asphalt with lane markings]
    parent: road
    confusers: [overpass, runway]
  - name: golf course
    code: 16
    synonyms: [golf links]
    descriptions:
      - fairways and greens with sand bunkers
      - a putting green with white sand traps
      - mown golf holes between trees
    context: [in landscaped parkland]
    geometry: [curving strips of lawn]
    signature: [smooth green with white spots]
    parent: sports ground
    confusers: [baseball diamond]
  - name: ground track field
    code: 17
    synonyms: [running track, athletics field]
    descriptions:
      - an oval running track around a grass field
      - a red athletics track with a football pitch inside
      - a school sports field with running lanes
    context: [beside a school]
    geometry: [an oval ring without stands]
    signature: [red lanes around green turf]
    parent: sports ground
    confusers: [stadium]
  - name: harbor
    code: 18
    synonyms: [marina, boat docks]
    descriptions:
      - many boats moored along piers
      - a marina with rows of yachts
      - small white boats at jetties
    context: [in sheltered water]
    geometry: [comb-like rows]
    signature: [white hulls on dark water]
    parent: water transport
    confusers: [ship]
  - name: industrial area
    code: 19
    synonyms: [factories, industrial park]
    descriptions:
      - factories and warehouses with large metal roofs
      - long workshops with blue and white roofs
      - an industrial estate with sheds and yards
    context: [at the edge of a city]
    geometry: [rows of large rectangles]
    signature: ["blue, white and grey roofs"]
    parent: commerce and industry
    confusers: [commercial area, storage tank, thermal power station]
  - name: intersection
    code: 20
    synonyms: [crossroads, road junction]
    descriptions:
      - two streets that cross at right angles
      - a four-way junction with crosswalks
      - a street crossing with buildings on its corners
    context: [in a town]
    geometry: [a cross]
    signature: [asphalt with zebra stripes]
    parent: road
    confusers: [overpass, roundabout]
  - name: island
    code: 21
    synonyms: [islet, atoll]
    descriptions:
      - an island surrounded by the sea
      - a small tropical island with a reef
      - a patch of land in the open ocean
    context: [in the ocean]
    geometry: [a closed coastline]
    signature: [green land ringed by blue]
    parent: shore and water
    confusers: [beach]
  - name: lake
    code: 22
    synonyms: [reservoir, inland lake]
    descriptions:
      - a lake surrounded by land
      - a body of still water with an irregular shore
      - a blue lake among hills
    context: [inland]
    geometry: ["a closed, irregular outline"]
    signature: [dark water within green or brown land]
    parent: shore and water
    confusers: [river, wetland]
  - name: meadow
    code: 23
    synonyms: [grassland, grass field]
    descriptions:
      - a plain expanse of green grass
      - smooth open grassland with a few trees
      - an empty grassy pasture
    context: [in open country]
    geometry: [flat and without shapes]
    signature: [an even green]
    parent: vegetation
    confusers: [forest]
  - name: medium residential
    code: 24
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
  - name: mobile home park
    code: 25
    synonyms: [trailer park, caravan site]
    descriptions:
      - rows of long narrow mobile homes
      - white trailers parked side by side
      - closely spaced manufactured homes along lanes
    context: [at the edge of a town]
    geometry: [many narrow rectangles]
    signature: [white and pale metal roofs]
    parent: housing
    confusers: [dense residential]
  - name: mountain
    code: 26
    synonyms: [mountain range, rugged hills]
    descriptions:
      - mountain ridges and deep valleys
      - steep rocky slopes with shadows
      - folded hills cut by ravines
    context: [in remote highlands]
    geometry: [branching ridges]
    signature: [lit and shaded slopes]
    parent: highland
    confusers: [desert, snowberg]
  - name: overpass
    code: 27
    synonyms: [flyover, highway bridge]
    descriptions:
      - a road bridge that crosses over a highway
      - one highway passing above another
      - an elevated road that casts a shadow on the lanes below
    context: [on a motorway]
    geometry: [roads crossing on two levels]
    signature: [concrete decks with shadows]
    parent: road
    confusers: [freeway, intersection]
  - name: palace
    code: 28
    synonyms: [royal palace, castle]
    descriptions:
      - a grand palace with courtyards and formal gardens
      - a symmetrical historic mansion with wings
      - an imperial palace with ornate roofs
    context: [in formal grounds]
    geometry: [symmetrical wings around courts]
    signature: [ornate roofs beside lawns]
    parent: public building
    confusers: [church]
  - name: parking lot
    code: 29
    synonyms: [car park, parked cars]
    descriptions:
      - rows of parked cars
      - an asphalt lot with marked parking spaces
      - many vehicles parked side by side
    context: [beside shops or offices]
    geometry: [regular rows of small rectangles]
    signature: [coloured cars on grey asphalt]
    parent: road
  - name: railway
    code: 30
    synonyms: [railroad tracks, rail line]
    descriptions:
      - parallel railway tracks
      - a rail yard with freight trains
      - train tracks running through the land
    context: [along a rail corridor]
    geometry: ["long, thin parallel lines"]
    signature: [brown ballast and rails]
    parent: rail transport
    confusers: [railway station]
  - name: railway station
    code: 31
    synonyms: [train station, rail terminal]
    descriptions:
      - a train station with long platform roofs over the tracks
      - a station hall beside many rail lines
      - trains at covered platforms
    context: [in a city]
    geometry: [tracks that fan out under a large roof]
    signature: [long roofs over brown tracks]
    parent: rail transport
    confusers: [airport, railway]
  - name: rectangular farmland
    code: 32
    synonyms: [rectangular crop fields, cropland]
    descriptions:
      - a patchwork of rectangular fields
      - green and brown crop fields with straight edges
      - a grid of farm plots on a plain
    context: [in flat farming country]
    geometry: [rectangular plots]
    signature: ["blocks of green, yellow and brown"]
    parent: cultivated land
    confusers: [terrace, circular farmland]
  - name: river
    code: 33
    synonyms: [stream, waterway]
    descriptions:
      - a river winding through the land
      - a channel of water between wooded banks
      - a meandering river with sandbanks
    context: [with land on both banks]
    geometry: ["a long, curving band"]
    signature: [a ribbon of green or brown water]
    parent: shore and water
    confusers: [lake, bridge, forest]
  - name: roundabout
    code: 34
    synonyms: [traffic circle, rotary]
    descriptions:
      - a circular road junction with a central island
      - roads meeting at a ring
      - cars driving around a round green island
    context: [where streets meet]
    geometry: [a ring with spokes]
    signature: [an asphalt ring around grass]
    parent: road
    confusers: [intersection]
  - name: runway
    code: 35
    synonyms: [airport runway, taxiway]
    descriptions:
      - an empty runway with painted markings
      - a strip of tarmac with white stripes and numbers
      - a concrete taxiway with yellow lines and skid marks
    context: [on an airfield]
    geometry: [a wide straight strip]
    signature: [white markings on grey pavement]
    parent: air transport
    confusers: [freeway, airport]
  - name: sea ice
    code: 36
    synonyms: [ice floes, pack ice]
    descriptions:
      - broken ice floating on dark water
      - white ice floes with cracks
      - drifting polar pack ice
    context: [in polar seas]
    geometry: [angular plates]
    signature: [white on dark blue]
    parent: shore and water
    confusers: [cloud]
  - name: ship
    code: 37
    synonyms: [cargo ship, vessel]
    descriptions:
      - a large ship on the water
      - a cargo vessel or tanker at a quay
      - a boat that leaves a wake at sea
    context: [at sea or in dock]
    geometry: [a long pointed hull]
    signature: [a deck against dark water]
    parent: water transport
    confusers: [harbor]
  - name: snowberg
    code: 38
    synonyms: [snowy mountain, glacier]
    descriptions:
      - snow-covered mountain peaks
      - white snow on dark rocky ridges
      - alpine glaciers and snowfields
    context: [in high mountains]
    geometry: [branching ridges]
    signature: [white snow with dark shadows]
    parent: highland
    confusers: [mountain]
  - name: sparse residential
    code: 39
    synonyms: [isolated house, rural homes]
    descriptions:
      - a single house surrounded by trees and lawn
      - a few scattered houses on large plots
      - a country home with a long driveway
    context: [in the countryside]
    geometry: [one or two buildings in open land]
    signature: [mostly green with a lone roof]
    parent: housing
    confusers: [medium residential, tennis court]
  - name: stadium
    code: 40
    synonyms: [sports arena, football stadium]
    descriptions:
      - a large stadium with tiers of seats around the pitch
      - a bowl-shaped arena with roofed grandstands
      - a big sports stadium that casts a shadow
    context: [among car parks in a city]
    geometry: [a tall oval bowl]
    signature: [a ring of stands around green turf]
    parent: sports ground
    confusers: [ground track field]
  - name: storage tank
    code: 41
    synonyms: [oil tanks, tank farm]
    descriptions:
      - round white storage tanks
      - cylindrical fuel tanks with pipes
      - a cluster of circular tanks at a refinery
    context: [at an industrial site]
    geometry: [circles with shadows]
    signature: [white discs on bare ground]
    parent: commerce and industry
    confusers: [industrial area]
  - name: tennis court
    code: 42
    synonyms: [tennis courts]
    descriptions:
      - tennis courts with nets and white lines
      - a row of green or blue tennis courts
      - a fenced tennis court among trees
    context: [at a club or beside houses]
    geometry: [small rectangles split by a net]
    signature: ["white lines on green, blue or clay"]
    parent: sports ground
    confusers: [basketball court, sparse residential]
  - name: terrace
    code: 43
    synonyms: [terraced fields, rice terraces]
    descriptions:
      - stepped farm terraces on a hillside
      - narrow curved fields that follow the contours
      - terraced farmland in wavy bands
    context: [on farmed slopes]
    geometry: [concentric curving strips]
    signature: [thin bands of green and brown]
    parent: cultivated land
    confusers: [rectangular farmland]
  - name: thermal power station
    code: 44
    synonyms: [power plant, coal power station]
    descriptions:
      - a power plant with cooling towers and chimneys
      - steam rising from cooling towers
      - a power station with boiler halls and coal piles
    context: [at an industrial site]
    geometry: [round towers beside large halls]
    signature: [white plumes over grey concrete]
    parent: commerce and industry
    confusers: [industrial area]
  - name: wetland
    code: 45
    synonyms: [marsh, swamp]
    descriptions:
      - marshland with pools and winding creeks
      - a swamp with patches of water and reeds
      - tidal mudflats and salt marsh
    context: [on low wet ground]
    geometry: [irregular pools and channels]
    signature: ["mottled green, brown and dark water"]
    parent: shore and water
    confusers: [lake]
ambiguity_groups:
  - [dense residential, medium residential, sparse residential, mobile home park]
  - [freeway, overpass, intersection, roundabout]
  - [basketball court, tennis court, ground track field, stadium, baseball diamond]
  - [church, palace]
  - [commercial area, industrial area, storage tank, thermal power station]
  - [airplane, airport, runway]
  - [railway, railway station]
  - [river, lake, wetland]
  - [harbor, ship, bridge]
  - [desert, chaparral]
  - [rectangular farmland, circular farmland, terrace, meadow]
