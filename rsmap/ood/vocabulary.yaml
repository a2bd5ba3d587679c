# Things that can be seen from above. Those that no class of the ontology covers are evidence of novelty, and give
# novel regions their suggested names. To edit the list, copy this file and name the copy in `ood.vocabulary`.
#
#   name      what a region is called
#   synonyms  other names; a class with any of these names covers the entry
#   within    broader entries; a class that covers one of them covers this one too
#   looks     phrases that complete "a satellite photo of ..."
#   weight    prior odds against other entries, which weigh 1
#   dark      true for what is dark, yet not black, and not green
#   ordinary  true for what is never novel, whatever the ontology
format_version: 1
entries:
  # Not ground at all
  - {name: cloud, ordinary: true, synonyms: [cloud cover], looks: [white clouds over land, thin haze and cloud]}
  - {name: shadow, ordinary: true, synonyms: [cloud shadow], looks: [white clouds casting black shadows on the land]}

  # Events and damage
  - name: burn scar
    synonyms: [burnt area, burned area, fire scar, burnt, burned]
    looks:
      - land burnt black and brown by a wildfire
      - charred hills after a forest fire
      - scorched earth and ash
      - a dark burn scar left by a wildfire
      - dead brown scorched trees
      - blackened burnt ground
      - a large dark brown burnt patch among green hills
    weight: 20
    dark: true
  - {name: wildfire, synonyms: [fire, smoke], looks: [a burning fire with a plume of smoke]}
  - name: flood
    synonyms: [flooded land, floodwater, inundation, flooding]
    looks: [fields under muddy brown floodwater, a flooded town]
    weight: 3
  - {name: landslide, synonyms: [mudslide, debris flow], looks: [a fresh scar of earth down a forested slope]}
  - {name: lava flow, synonyms: [lava], dark: true, looks: [black lava spreading from a volcano]}
  - {name: clear-cut, synonyms: [deforestation, logging], looks: [bare patches of felled trees cut out of a forest]}
  - {name: storm damage, synonyms: [rubble, destroyed buildings], looks: [collapsed buildings and scattered debris]}
  - {name: oil spill, synonyms: [oil slick], looks: [a shiny slick of oil on the sea]}
  - {name: algal bloom, synonyms: [algae], looks: [bright green swirls of algae in water]}
  - name: image fault
    synonyms: [artefact]
    looks: [a corrupted image with random noise and blocks of garish colour]
    weight: 2

  # Ground that is dug or dumped on
  - {name: mine, synonyms: [open-pit mine, mining, mineral extraction], looks: [a terraced open pit with haul roads]}
  - {name: quarry, synonyms: [gravel pit], within: [mine], looks: [a pale stone quarry]}
  - {name: tailings pond, within: [mine], looks: [a dammed pond of brightly coloured mine waste]}
  - {name: landfill, synonyms: [dump], looks: [heaps of rubbish at a waste dump]}
  - {name: evaporation ponds, synonyms: [salt works], looks: [pink and turquoise rectangular salt ponds]}
  - {name: oil field, synonyms: [well pads], looks: [a grid of well pads joined by dirt tracks]}
  - {name: solar farm, synonyms: [solar panels, photovoltaic], weight: 0.5, looks: [rows of dark blue solar panels]}
  - {name: wind farm, synonyms: [wind turbines], looks: [white wind turbines and their shadows]}
  - {name: fish farm, synonyms: [aquaculture], looks: [a grid of fish ponds and cages]}

  # Built
  - name: built-up
    synonyms: [built-up area, built area, built, urban, urban area, developed, settlement, artificial surface, impervious]
  - {name: housing, synonyms: [residential, residential area, houses], within: [built-up], looks: [streets of houses]}
  - {name: suburb, within: [housing], looks: [detached houses with gardens along quiet streets]}
  - {name: crowded housing, within: [housing], looks: [tightly packed roofs of a dense neighbourhood]}
  - {name: apartment blocks, within: [housing], looks: [rows of tall blocks of flats]}
  - {name: village, within: [housing], looks: [a small cluster of houses among fields]}
  - {name: farmstead, within: [housing], looks: [a lone house among trees and lawns]}
  - {name: informal settlement, synonyms: [slum], within: [housing], looks: [a maze of small tin roofs]}
  - {name: caravan site, synonyms: [trailer park, mobile home park], within: [housing], looks: [rows of white trailers]}
  - {name: tent camp, synonyms: [refugee camp], within: [built-up], looks: [rows of tents]}
  - name: city centre
    synonyms: [downtown, commercial, commercial area, business district]
    within: [built-up]
    looks: [office towers and city blocks]
  - {name: shopping centre, synonyms: [mall], within: [built-up], looks: [a big flat roof ringed by car parks]}
  - {name: large buildings, synonyms: [buildings], within: [built-up], looks: [flat roofs of big buildings]}
  - {name: campus, synonyms: [school, university], within: [built-up], looks: [school buildings with sports grounds]}
  - {name: place of worship, synonyms: [church, cathedral, mosque], within: [built-up], looks: [a dome and spires]}
  - {name: historic building, synonyms: [palace, castle], within: [built-up], looks: [grand wings round courtyards]}
  - {name: plaza, synonyms: [square], within: [built-up], looks: [a paved public square]}
  - {name: hotel complex, synonyms: [resort], within: [built-up], looks: [hotels with swimming pools]}
  - {name: cemetery, within: [built-up], looks: [rows of graves]}
  - {name: construction site, within: [built-up], looks: [cranes and foundations on churned earth]}
  - name: industry
    synonyms: [industrial, industrial area, industrial buildings, factory]
    within: [built-up]
    looks: [factories and warehouses with large white and grey roofs, an industrial estate]
  - {name: refinery, within: [industry], looks: [pipes and towers of a chemical plant]}
  - {name: tank farm, synonyms: [storage tanks, silos], within: [built-up], looks: [round white oil tanks]}
  - name: power station
    synonyms: [power plant, thermal power station]
    within: [built-up]
    looks: [cooling towers and chimneys]
  - {name: sewage works, synonyms: [water treatment plant], within: [built-up], looks: [round settling basins]}
  - {name: container yard, within: [industry], looks: [stacks of coloured shipping containers]}
  - {name: road, synonyms: [street], within: [built-up], looks: [a paved road]}
  - {name: motorway, synonyms: [highway, freeway], within: [road], looks: [a wide road with many lanes]}
  - {name: interchange, synonyms: [overpass, flyover, viaduct], within: [road], looks: [roads passing over each other]}
  - {name: crossroads, synonyms: [intersection, junction], within: [road], looks: [two streets that cross]}
  - {name: roundabout, synonyms: [traffic circle], within: [road], looks: [a circular road junction]}
  - {name: car park, synonyms: [parking lot, parking], within: [built-up], looks: [rows of parked cars]}
  - {name: bridge, within: [built-up], looks: [a bridge across water]}
  - {name: railway, synonyms: [railroad], within: [built-up], looks: [parallel rail tracks]}
  - {name: train station, synonyms: [railway station], within: [built-up], looks: [platforms and trains]}
  - {name: airport, synonyms: [airfield], within: [built-up], looks: [terminals, aprons and taxiways]}
  - {name: airstrip, synonyms: [runway], within: [built-up], looks: [a runway with white markings]}
  - {name: aircraft, synonyms: [airplane, aeroplane], within: [built-up], looks: [parked planes]}
  - {name: port, synonyms: [harbour, harbor, docks], within: [built-up], looks: [quays, piers and cranes]}
  - {name: marina, within: [port], looks: [small boats moored in rows]}
  - {name: dam, within: [built-up], looks: [a concrete wall that holds back a reservoir]}
  - {name: sports ground, within: [built-up], looks: [playing fields]}
  - {name: stadium, synonyms: [arena], within: [sports ground], looks: [stands round a pitch]}
  - name: running track
    synonyms: [athletics track, track and field]
    within: [sports ground]
    looks: [a red oval track round a pitch]
  - {name: football pitch, synonyms: [football field, soccer field], within: [sports ground]}
  - {name: ballpark, synonyms: [baseball field, baseball diamond], within: [sports ground], looks: [a baseball field]}
  - {name: tennis courts, within: [sports ground]}
  - {name: basketball courts, within: [sports ground]}
  - {name: race track, within: [sports ground], looks: [a winding motor racing circuit]}
  - {name: swimming pool, within: [built-up, water]}
  - {name: golf course, within: [sports ground, grassland], looks: [fairways, greens and sand bunkers]}
  - {name: city park, synonyms: [park], within: [built-up, grassland], looks: [lawns, trees and paths in a city]}

  # Farmed
  - {name: cropland, synonyms: [crops, farmland, agriculture, agricultural, cultivated land, fields]}
  - name: arable fields
    synonyms: [arable land, annual crop]
    within: [cropland]
    looks: [a patchwork of rectangular crop fields, ploughed brown fields]
  - name: pivot irrigation
    synonyms: [centre pivot, circular farmland]
    within: [cropland]
    looks: [round irrigated fields]
  - {name: rice paddies, synonyms: [rice], within: [cropland], looks: [small wet rice fields]}
  - {name: terraced fields, synonyms: [terrace], within: [cropland], looks: [narrow fields that follow the contours]}
  - {name: orchard, synonyms: [permanent crop, olive grove], within: [cropland], looks: [a regular grid of fruit trees]}
  - {name: vineyard, synonyms: [permanent crop], within: [cropland], looks: [parallel rows of vines]}
  - {name: greenhouses, within: [cropland, built-up], looks: [a mass of white plastic greenhouses]}

  # Growing wild
  - {name: forest, synonyms: [trees, tree cover, woodland, woods], looks: [a dense dark green canopy of trees]}
  - {name: conifer forest, within: [forest]}
  - {name: dark forest, within: [forest], looks: [a dark blue-green expanse of trees]}
  - {name: rainforest, synonyms: [jungle], within: [forest]}
  - {name: tree plantation, within: [forest], looks: [blocks of planted trees]}
  - {name: grassland, synonyms: [grass, herbaceous vegetation, rangeland], looks: [open natural grassland]}
  - {name: pasture, synonyms: [meadow], within: [grassland], looks: [green grassy fields]}
  - {name: savanna, synonyms: [steppe], within: [grassland, shrubland], looks: [dry grass with scattered trees]}
  - {name: moorland, synonyms: [heath, tundra], within: [grassland, shrubland], looks: [treeless brown uplands]}
  - {name: shrubland, synonyms: [shrubs, scrub, chaparral, bush], looks: [dry ground dotted with bushes]}
  - {name: wetland, synonyms: [herbaceous wetland, flooded vegetation], looks: [waterlogged ground with pools and reeds]}
  - {name: salt marsh, synonyms: [marsh], within: [wetland], looks: [marshland cut by winding tidal creeks]}
  - {name: swamp, within: [wetland]}
  - {name: peat bog, synonyms: [bog, peatland], within: [wetland], looks: [dark brown tundra dotted with pools]}
  - {name: mangroves, within: [wetland, forest], looks: [dark green coastal forest laced with channels]}
  - {name: tidal flat, synonyms: [mudflat], within: [wetland, bare], looks: [wet mud and sandbanks at low tide]}
  - {name: river delta, synonyms: [estuary], within: [wetland, water]}

  # Bare
  - {name: bare, synonyms: [bare ground, bare land, bare soil, barren, barren land], looks: [bare dry earth]}
  - {name: desert, within: [bare], looks: [an empty sandy plain]}
  - {name: stony desert, within: [desert], looks: [a plain of red earth and dark gravel]}
  - {name: sand dunes, within: [desert], looks: [rippled ridges of sand]}
  - {name: beach, synonyms: [shore], within: [bare], looks: [a strip of white sand along the sea, surf on a coast]}
  - {name: salt flat, synonyms: [dry lake], within: [bare], looks: [a white crust of salt]}
  - {name: bare rock, synonyms: [rock, cliffs], within: [bare], looks: [grey rock and scree]}
  - {name: mountains, within: [bare], looks: [rugged ridges and valleys]}
  - {name: canyon, synonyms: [badlands], within: [bare], looks: [eroded gullies]}
  - {name: volcano, synonyms: [crater], within: [bare]}
  - {name: dry riverbed, synonyms: [wadi], within: [bare], looks: [braided channels of gravel]}

  # Water and ice
  - {name: water, synonyms: [water body, open water, permanent water]}
  - {name: sea, synonyms: [ocean, sea or lake], within: [water], looks: [plain dark blue open water]}
  - {name: lake, synonyms: [reservoir, sea or lake], within: [water], looks: [a lake and its shoreline]}
  - {name: pond, within: [water], looks: [a small pool of still water]}
  - {name: river, synonyms: [stream], within: [water], looks: [a river winding through the land]}
  - {name: canal, within: [river], looks: [a straight waterway]}
  - {name: coral reef, synonyms: [atoll], within: [water], looks: [turquoise shallows]}
  - {name: island, within: [water], looks: [a small island in the sea]}
  - {name: ships, synonyms: [vessel], within: [water], looks: [a cargo ship on the water]}
  - {name: snow and ice, synonyms: [snow, ice], looks: [ground covered in snow]}
  - {name: glacier, within: [snow and ice], looks: [snowy peaks and rivers of ice]}
  - {name: pack ice, synonyms: [sea ice], within: [snow and ice], looks: [white ice floes on dark water]}
