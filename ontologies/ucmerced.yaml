format_version: 1
name: ucmerced
description: The 21 classes of UC Merced Land Use (Yang and Newsam, 2010), for aerial imagery at 0.3 m.
detail: patch
patch: 256
pixel_size: [0.1, 1]
classes:
  - name: agricultural
    code: 1
    synonyms: [farmland, crop field]
    descriptions:
      - a cultivated field with parallel rows of crops
      - straight furrows in ploughed soil
      - an orchard planted in regular rows
    context: [in farming country]
    geometry: [parallel stripes]
    signature: [green rows on brown soil]
    parent: cultivated land
  - name: airplane
    code: 2
    synonyms: [aircraft, parked jet]
    descriptions:
      - airplanes parked on the tarmac
      - a passenger jet with wings and tail
      - a close view of aircraft on an apron
    context: [at an airport gate]
    geometry: [a fuselage with swept wings]
    signature: [white aircraft on grey concrete]
    parent: air transport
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
  - name: buildings
    code: 5
    synonyms: [office buildings, commercial buildings]
    descriptions:
      - large flat-roofed buildings with rooftop equipment
      - downtown office blocks that cast shadows
      - big commercial rooftops beside a street
    context: [in a town centre]
    geometry: [large rectangular roofs]
    signature: [white and grey flat roofs]
    parent: commerce and industry
    confusers: [dense residential, storage tanks]
  - name: chaparral
    code: 6
    synonyms: [shrubland, desert scrub]
    descriptions:
      - scattered shrubs on dry sandy ground
      - dark bushes dotted over bare soil
      - sparse scrub in arid land
    context: [in dry country]
    geometry: [many small dots]
    signature: [dark specks on beige]
    parent: dry land
  - name: dense residential
    code: 7
    synonyms: [dense housing, crowded neighbourhood]
    descriptions:
      - houses packed tightly together with few trees
      - rows of closely spaced rooftops
      - crowded blocks of apartments and townhouses
    context: [in a city]
    geometry: [tight rows along narrow streets]
    signature: [roofs with hardly any green]
    parent: housing
    confusers: [medium residential, mobile home park, buildings]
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
    confusers: [river]
  - name: freeway
    code: 9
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
    code: 10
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
  - name: harbor
    code: 11
    synonyms: [marina, boat docks]
    descriptions:
      - many boats moored along piers
      - a marina with rows of yachts
      - small white boats at jetties
    context: [in sheltered water]
    geometry: [comb-like rows]
    signature: [white hulls on dark water]
    parent: water transport
  - name: intersection
    code: 12
    synonyms: [crossroads, road junction]
    descriptions:
      - two streets that cross at right angles
      - a four-way junction with crosswalks
      - a street crossing with buildings on its corners
    context: [in a town]
    geometry: [a cross]
    signature: [asphalt with zebra stripes]
    parent: road
    confusers: [overpass]
  - name: medium residential
    code: 13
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
    code: 14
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
  - name: overpass
    code: 15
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
  - name: parking lot
    code: 16
    synonyms: [car park, parked cars]
    descriptions:
      - rows of parked cars
      - an asphalt lot with marked parking spaces
      - many vehicles parked side by side
    context: [beside shops or offices]
    geometry: [regular rows of small rectangles]
    signature: [coloured cars on grey asphalt]
    parent: road
  - name: river
    code: 17
    synonyms: [stream, waterway]
    descriptions:
      - a river winding through the land
      - a channel of water between wooded banks
      - a meandering river with sandbanks
    context: [with land on both banks]
    geometry: ["a long, curving band"]
    signature: [a ribbon of green or brown water]
    parent: shore and water
    confusers: [forest]
  - name: runway
    code: 18
    synonyms: [airport runway, taxiway]
    descriptions:
      - an empty runway with painted markings
      - a strip of tarmac with white stripes and numbers
      - a concrete taxiway with yellow lines and skid marks
    context: [on an airfield]
    geometry: [a wide straight strip]
    signature: [white markings on grey pavement]
    parent: air transport
    confusers: [freeway]
  - name: sparse residential
    code: 19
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
  - name: storage tanks
    code: 20
    synonyms: [oil tanks, tank farm]
    descriptions:
      - round white storage tanks
      - cylindrical fuel tanks with pipes
      - a cluster of circular tanks at a refinery
    context: [at an industrial site]
    geometry: [circles with shadows]
    signature: [white discs on bare ground]
    parent: commerce and industry
    confusers: [buildings]
  - name: tennis court
    code: 21
    synonyms: [tennis courts]
    descriptions:
      - tennis courts with nets and white lines
      - a row of green or blue tennis courts
      - a fenced tennis court among trees
    context: [at a club or beside houses]
    geometry: [small rectangles split by a net]
    signature: ["white lines on green, blue or clay"]
    parent: sports ground
    confusers: [sparse residential]
ambiguity_groups:
  - [dense residential, medium residential, sparse residential, mobile home park]
  - [freeway, overpass, intersection]
  - [tennis court, baseball diamond]
  - [buildings, storage tanks]
  - [airplane, runway]
