# Typed answers by kind, and the mark that each should get, with " | " between them. Model-written and model-labelled.
grammar exercises:
- {prompt: Yesterday I ___ (play) football., answer: played, right: played | Played., unmarked: play | plays | playing}
- {prompt: There are three ___ (box)., answer: boxes, right: boxes, unmarked: box | boxs}
- {prompt: My dog (bark/barks) ___ a lot., answer: barks, right: barks, unmarked: bark}
- {prompt: She ___ to school every day., answer: walks, right: walks | she walks, not right: walk | walked | walking}
- prompt: "Change to the present continuous: he runs"
  answer: he is running
  right: He is running.
  not right: he runs | he running | he was running
- prompt: "Correct the sentence: The dogs is barking."
  answer: The dogs are barking.
  right: the dogs are barking
  not right: The dogs is barking. | the dog are barking | dogs barking
  not wrong: The dog is barking.
- {prompt: They left ___ bags., answer: their, right: Their, not right: theirs | there}
- {language: es, prompt: Ayer yo ___ (hablar) con Ana., answer: hablé, right: Hablé, unmarked: hablo | habló | hable | hablas}
- {language: fr, prompt: Les filles sont ___ (petit)., answer: petites, right: petites, unmarked: petit | petits | petite}
- {prompt: Sea water is ___ (hypertonic/hypotonic)., answer: hypertonic, right: hypertonik, not right: hypotonic}
- {prompt: Plants make food in their ___ (one word)., answer: chloroplasts, right: chloroplast | cloroplasts}
words with figures:
- prompt: What is 17 divided by 5?
  answer: 3 r 2
  right: 3r2 | 3 remainder 2 | 3 rem 2
  not right: 2 r 3 | 2 remainder 3 | 3 r 1
- {language: es, prompt: Divide 17 entre 5., answer: 3 resto 2, right: 3 r 2, not right: 2 resto 3}
- {prompt: "Which war ended in 1945?", answer: World War II, right: the second world war, not right: first world war}
- {prompt: Name FeO., answer: iron(II) oxide, right: iron 2 oxide, not right: iron oxide | iron(III) oxide}
- {prompt: "When did the war end?", answer: 1945, not right: 1945 BC}
- {prompt: "What is 6 x 2?", answer: 12, wrong: neg 12, not right: question 12 | page 12 | twelve teen}
which way it changes:
- prompt: What happens to the resistance when the wire is longer?
  answer: increases
  right: it goes up | gets bigger | higher | it will rise
  wrong: it goes down | gets smaller | stays the same
  not wrong: doubles
  not right: doesnt increase | up or down | more or less
- {prompt: "What happens to the mass?", answer: stays the same, right: no change | it doesn't change, wrong: it goes up}
- {prompt: "What does warm air do?", answer: rises, not right: increases | gets bigger}
- {prompt: "Which word is the opposite of decrease?", answer: increase, not right: bigger}
- {language: es, prompt: "¿Qué pasa con la presión?", answer: aumenta, right: sube | es mayor, wrong: baja}
- {language: fr, prompt: "Que fait la pression ?", answer: elle augmente, right: ça monte, wrong: elle diminue}
- {language: pt, prompt: "O que acontece com a pressão?", answer: diminui, right: fica menor, wrong: sobe}
formulas in words:
- prompt: What is the formula for speed?
  answer: distance/time
  right: distance divided by time | distance over time | distance ÷ time
  not right: distance x time | distance time | time/distance
- prompt: How do you find the area of a rectangle?
  answer: length x width
  right: length times width | width × length
  not right: length - width | length / width | length + width
- {prompt: "Which line is y = 0?", answer: the x axis, right: x axis | x-axis, not right: y axis}
- {prompt: "Which way does it point?", answer: positive x axis, right: the positive x-axis, not right: negative x axis}
a unit as the key:
- {prompt: "What is the unit of current?", answer: ampere, right: amps | A | it's amps, wrong: volt, not right: mA}
- {prompt: "What is the unit of force?", answer: N, right: newtons, wrong: J}
- {prompt: "What is the unit of speed?", answer: m/s, right: metres per second | ms-1, not right: s/m | m/s2}
- {prompt: "Give the symbol for the unit of force.", answer: N, not right: newtons}
- {prompt: "Which unit is written N?", answer: newton, not right: N}
- {prompt: "Which unit suits a laser pointer?", answer: mW, right: milliwatts | mW, not right: MW}
as children type:
- {prompt: "What is the probability of heads?", answer: 1/2, right: 50/50 | fifty fifty | evens}
- {prompt: "What is the probability of a six?", answer: 1/6, wrong: 50/50}
- {prompt: "How many more is 15 than 9?", answer: 6, right: 6 more, not right: 6 less}
- {prompt: "How many fewer is 9 than 15?", answer: 6, right: 6 fewer}
- {prompt: "What pumps blood?", answer: heart, right: ur heart | da heart | teh heart}
- {prompt: "What takes in water?", answer: roots, not wrong: routes, wrong: stem}
- {prompt: "What does vapour do on a cold window?", answer: condensation, right: it condenses}
- {prompt: "Who wrote Hamlet?", answer: William Shakespeare, right: W. Shakespeare, not right: J. Shakespeare}
- {prompt: "Is a whale a fish?", answer: "no", right: no its a mammal, wrong: yes it lives in the sea | yea}
- {prompt: "Is a bat a mammal?", answer: "yes", right: yes it has fur, not right: yes it is not}
- prompt: At what temperature does water boil?
  answer: 100 °C
  right: 212 F | 100 degrees celcius | 100oC
  wrong: 100 F
- {prompt: "What is the temperature?", answer: 32 °F, right: 0 C, wrong: 32 C}
- {prompt: Round 3.14159 to 2 decimal places., answer: 3.14, right: 3.14 (2dp) | 3.14 to 2 d.p., wrong: 3.15 (2dp)}
- {prompt: "How many significant figures has 0.0450?", answer: 3, right: it has 3 significant figures}
- {prompt: Solve 3x + 5 = 20, answer: x = 5, right: 20-5=15 15/3=5, not right: 20-5=15 15/5=5}
- {prompt: "What is 1/2 + 1/4?", answer: 3/4, right: 3/4ths}
- {prompt: Write 7/2 as a mixed number., answer: 3 1/2, right: 3 wholes and 1/2}
- {prompt: "What do three 45p pens cost?", answer: £1.35, right: 1 pound 35 | one pound thirty five, wrong: 1 pound 53}
- {prompt: "What is the speed?", answer: 20 m/s, right: 20mps}
- {language: es, prompt: "¿Cuánto es 7 entre 2?", answer: "3,5", right: 3'5 | creo q 3'5, wrong: 3'2}
- {language: es, prompt: "¿Qué es una vaca?", answer: herbívoro, right: un herbívoro | es un herbivoro, wrong: un carnívoro}
- {language: fr, prompt: "Quelle est cette figure ?", answer: un triangle, right: triangle | bah un triangle}
- {language: pt, prompt: "Qual é o maior planeta?", answer: Júpiter, right: acho q é jupiter, unmarked: pera}
words:
- prompt: The ___ is the square root of the variance.
  answer: standard deviation
  right: Standard Deviation | standard deviations | the standard deviation | standard devation | standart deviation
    | standarddeviation | standard-deviation | SD | s.d. | stanard deviaton | its the standard deviation
  not wrong: std dev | stdev | deviation | standard dev | spread | sigma σ | st. deviation
  not right: standard error | standard | variance | mean | mean deviation
- prompt: The standard deviation is a measure of ___.
  answer: variability
  right: variablity | Variability. | varability | variabilty
  not wrong: spread | variation | dispersion | variance | how spread out | varibility
  not right: center | mean | variable
- prompt: The sum of the scores divided by their number is the ___.
  answer: mean
  right: means | the mean | maen | meann | Mean!
  not wrong: average | avg | arithmetic mean | sample mean | mean/average | men | meen
  wrong: median | mode | variance
- prompt: A ___ is a subset of a population.
  answer: sample
  right: samples | a sample | sampel | smaple | sampling | sampl
  not wrong: group | simple | random sample | part | subset
  wrong: population | parameter | histogram
- prompt: A ___ distribution is symmetric and bell-shaped.
  answer: normal
  right: normal distribution | normally | nomral | a normal distribution | norml
  not wrong: gaussian | bell curve | normal curve | standard normal
  not right: skewed | abnormal | not normal | uniform
- prompt: The ___ hypothesis says that there is no effect.
  answer: null hypothesis
  right: null | the null | null hypotheses | Null hypothosis
  not wrong: H0 | nul | Ho
  not right: alternative | alternative hypothesis | hypothesis
- prompt: Rejecting a true null hypothesis is a ___ error.
  answer: type I
  right: type 1 | Type one | type i error | type-1 | type1 | a type I error
  wrong: type 2 | type II
  not wrong: false positive | 1 | alpha
- prompt: The variable that is manipulated is the ___ variable.
  answer: independent
  right: independant | independent variable | Independent | indepedent | independently
  not wrong: explanatory | IV | indep
  not right: dependent | dependant | dependent variable | variable
- prompt: As the sample grows, the standard error ___.
  answer: decreases
  right: decrease | decreasing | it decreases | will decrease | decreses | decreased
  not wrong: gets smaller | goes down | shrinks | falls | smaller | reduces
  wrong: increases
  not right: does not decrease | increases or decreases | incresaes
- prompt: A value far from the rest is called an ___.
  answer: outlier
  right: outliers | out lier | outlyer | an outlier | outleir
  not wrong: extreme value | anomaly | outliar | outline
- prompt: Correlation does not imply ___.
  answer: causation
  right: causasion | causations | Causation
  not wrong: cause | causality | cause and effect | casuation
- prompt: A test with one rejection region is ___.
  answer: one-tailed
  right: one tailed | 1-tailed | onetailed | one tail | one-tailed test
  not right: two-tailed | tailed
  not wrong: one-sided
- prompt: Two events that cannot both happen are ___.
  answer: mutually exclusive
  right: mutualy exclusive | mutually-exclusive | they are mutually exclusive | mutually exlusive
  not wrong: disjoint events that exclude | exclusive
  not right: independent | mutually inclusive
- prompt: What is the name of the difference between the third and first quartiles?
  answer: interquartile range
  right: inter-quartile range | inter quartile range | the interquartile range | interquartile ranges | interquartle
    range
  not wrong: IQR | interquartile
  not right: range | intraquartile range
- prompt: What is the chance of data this extreme under the null called?
  answer: p-value
  right: p value | pvalue | P-Value | the p-value | p-values
  not wrong: p | probability
  not right: z-value | t-value
- prompt: Which process turns a liquid into a gas?
  answer: evaporation
  right: evaporating | it evaporates | evapouration | by evaporation | evaperation | Evaporation because it gets
    hot
  not wrong: boiling | vaporisation
  wrong: condensation | melting | freezing | condensaton
- prompt: Which organ pumps blood?
  answer: the heart
  right: heart | your heart | the heart pumps blood | hearts | haert | It's the heart!
  wrong: lungs | the liver | brain
  not right: not the heart | heart or lungs | heart and lungs | heart lungs
- prompt: Which part of a cell holds its DNA?
  answer: nucleus
  right: nuclei | nucleous | the nucleus of the cell | in the nucleus | nuclues | cell nucleus
  wrong: ribosome | cytoplasm | cell membrane | vacuole
  not right: nucleolus | nucleon | nucleotide
- prompt: Which force pulls things to the Earth?
  answer: gravity
  right: force of gravity | gravity force | gravty | the force is gravity
  not wrong: gravitational force | gravitation | weight | g
  wrong: magnetism | friction
- prompt: Which gas do plants take in?
  answer: carbon dioxide
  right: carbon dioxide gas | carbondioxide | carbon dioxcide | Carbon-dioxide | plants take in carbon dioxide
  not wrong: CO2 | co2 | carbon
  not right: carbon monoxide | dioxide gas or oxygen
  wrong: oxygen | nitrogen | water vapour
- prompt: Which element is yellow and smells when burnt?
  answer: sulphur
  right: sulfur | Sulpher
  not right: sulphate | sulfide
- prompt: What is the middle of a circle called?
  answer: center
  right: centre | the centre of the circle
  wrong: radius | diameter
- prompt: Is the mean or the median less affected by outliers?
  answer: median
  right: the median | the median is less affected | medain
  wrong: mean | the mean
  not right: mean median | mean or median | mean and median | Is the mean or the median less affected by outliers?
- prompt: Is this selection bias or recall bias?
  answer: selection bias
  right: selection | selection bias
  not right: recall bias | bias | recall | selection recall bias
- prompt: What is melting?
  answer: solid to liquid
  right: from solid to liquid | a solid to a liquid
  not right: liquid to solid | solid to gas
- prompt: Which vitamin do carrots give?
  answer: vitamin A
  right: Vitamin a | A | vitamin A.
  not right: vitamin C | vitamin
- prompt: Who proposed natural selection?
  answer: Charles Darwin
  right: Darwin | charles darwin | it was Darwin
  wrong: Lamarck | Isaac Newton | Mendel
  not right: Charles | Charles Dickens | Erasmus Darwin
- prompt: What is the capital of Australia?
  answer: Canberra
  right: canberra | Canbera | The capital of Australia is Canberra | I think it's Canberra
  wrong: Sydney | melbourne | Perth | New York
  unmarked: asdf | idk | ok | thanks | hlep | gracias | je ne sais pas | nahi pata | I got it wrong | im tired |
    not sure | hmmm | no idea | can't remember
- prompt: Which ocean is the largest?
  answer: Pacific Ocean
  right: Pacific | the pacific | pacfic ocean
  not right: Atlantic Ocean | ocean
  wrong: Atlantic
- prompt: What do we call animals that eat only plants?
  answer: herbivores
  right: herbivore | a herbivore | herbavores | they are herbivores
  wrong: carnivores | omnivore | predators
- prompt: Which molecule carries genes?
  answer: DNA
  right: dna | D.N.A. | the DNA molecule
  not wrong: deoxyribonucleic acid
  wrong: RNA
- prompt: Why does the bulb go out?
  answer: There is a gap in the circuit.
  right: there is a gap in the circuit | a gap in the circuit | because there is a gap in the circuit | theres a
    gap in the circut
  not wrong: the circuit is broken | open circuit | no current
  not right: there is no gap in the circuit | there is a gap in the circuit or not
- prompt: Name the three states of matter.
  answer: solid, liquid and gas
  right: gas, liquid, solid | solids liquids gases | solid & liquid & gas | liquid, solid, and gas
  not right: solid, liquid | solid, liquid, gas, plasma | solid or liquid or gas
  wrong: solid, liquid, metal
- prompt: 'Put in order from the Sun: Earth, Mercury, Venus.'
  answer: Mercury, Venus, Earth
  right: mercury venus earth
  unmarked: Venus, Mercury, Earth
neighbours:
- prompt: Name C6H14.
  answer: hexane
  not right: hexene | hexyne | heptane | hexanol | hexose
  right: hexanes | hexaen
- prompt: Name the ion NO3-.
  answer: nitrate
  not right: nitrite | nitride | nitrous
- prompt: Which enzyme breaks down lactose?
  answer: lactase
  not right: lactose | lactate | maltase
- prompt: Which reaction gives out heat?
  answer: exothermic
  not right: endothermic | ectothermic | exothermic or endothermic
  right: exothermic reaction | exothermick | exo thermic
- prompt: Which nerves carry signals to the brain?
  answer: afferent
  not right: efferent | different
- prompt: Bratislava is the capital of which country?
  answer: Slovakia
  not right: Slovenia | Slavonia
- prompt: Which base pairs with adenine?
  answer: thymine
  not right: thiamine | thyme | cytosine
- prompt: Which hormone raises blood sugar?
  answer: glucagon
  not right: glycogen | glucose
- prompt: Which tube leaves the kidney?
  answer: ureter
  not right: urethra | uterus
- prompt: A distribution with one peak is what?
  answer: unimodal
  not right: bimodal | trimodal | multimodal
- prompt: Name the halogen Cl.
  answer: chlorine
  not right: chloride | fluorine | chlorite
- prompt: Which ion is positive?
  answer: cation
  not right: anion | caution | action
- prompt: Which element is in all living things?
  answer: carbon
  not right: carbonate | carton | carbonic
- prompt: Baghdad is the capital of which country?
  answer: Iraq
  not right: Iran
spelling:
- prompt: Spell the word for the day after Tuesday.
  answer: Wednesday
  right: Wednesday | wednesday | it's Wednesday
  unmarked: Wensday | Wednesdays | Wednsday
- prompt: What is the plural of mouse?
  answer: mice
  right: mice
  not right: mouses | mouse | mices
- prompt: Give the past tense of walk.
  answer: walked
  not right: walk | walking | walks
- prompt: 'Translate into Spanish: I speak.'
  answer: hablo
  right: Hablo
  not right: habla | hablas | hablos
- prompt: Translate "two" into French.
  answer: deux
  not right: 2 | two
  right: deux
accents:
- prompt: What is the capital of Iceland?
  answer: Reykjavík
  right: Reykjavik | reykjavik
  wrong: Oslo
- prompt: Who wrote Les Misérables?
  answer: Victor Hugo
  right: Hugo | victor hugo
- language: es
  prompt: ¿Cómo fabrican las plantas su alimento?
  answer: fotosíntesis
  right: fotosintesis | la fotosíntesis | por fotosíntesis | creo que es la fotosintesis | fotosintecis
  wrong: respiración | digestión
  unmarked: no sé | ni idea | ayuda por favor | gracias | no entiendo | otra pregunta | help | hola | no me acuerdo
- language: fr
  prompt: Quel gaz respirons-nous ?
  answer: l'oxygène
  right: oxygène | oxygene | c'est l'oxygène | de l'oxygène
  wrong: l'azote | hélium
  unmarked: je ne sais pas | aide-moi | merci beaucoup | j'ai pas compris | bonjour | jsp
- language: pt
  prompt: Onde ocorre a fotossíntese?
  answer: cloroplasto
  right: no cloroplasto | nos cloroplastos | é o cloroplasto
  wrong: núcleo | na mitocôndria
  unmarked: não sei | me ajuda | obrigada | esqueci | sei lá | pular
- language: hi
  prompt: भारत की राजधानी क्या है?
  answer: दिल्ली
  right: दिल्ली | दिल्ली है | उत्तर दिल्ली है | दिल्ली।
  wrong: मुंबई
  unmarked: पता नहीं | मुझे नहीं पता | samajh nahi aaya | madad karo | धन्यवाद | shukriya | Delhi
- language: de
  prompt: Was ist die Hauptstadt von Italien?
  answer: Rom
  right: rom
  unmarked: weiß nicht | Hilfe
case:
- prompt: Give the symbol for sodium.
  answer: Na
  right: Na | It's Na
  not right: NA | na | N | S
- prompt: Give the formula of table salt.
  answer: NaCl
  right: NaCl
  not right: NACL | Nacl | KCl
- prompt: Give the genotype of a short plant.
  answer: tt
  not right: TT | Tt
  right: tt
- prompt: Give the formula of water.
  answer: H2O
  case: any
  right: h2o | H₂O
  not right: HO2 | H2O2
- prompt: Which keyword is Python's empty value?
  answer: None
  case: exact
  right: None
  wrong: none | NONE
units:
- prompt: What is the voltage?
  answer: 6 V
  right: 6 | 6V | 6 volts | 6000 mV | 0.006 kV | six volts | 6 v | V = 6 V | The voltage is 6 volts | 12/2 = 6 V
  wrong: 6 A | 6 mV | 7 V | 6 watts
- prompt: What is the frequency?
  answer: 50 Hz
  right: 50 | 50 hertz | 50hz | 0.05 kHz
  wrong: 50 kHz | 60 Hz | 50 s
- prompt: What is the pressure?
  answer: 200 kPa
  right: 200 | 200000 Pa | 200,000 pascals | 2 bar | 200 kilopascals | 2 x 10^5 Pa | 200000 N/m^2
  wrong: 200 Pa | 20 kPa
- prompt: What is the power?
  answer: 2 MW
  right: 2 megawatts | 2000 kW | 2 MW
  not right: 2 mW | 2 milliwatts | 2 mw
- prompt: What is the power?
  answer: 60W
  right: 60 | 60 W | 60 watts | 60 J/s
  wrong: 60 J | 50W
- prompt: What is the resistance?
  answer: 4.7 kΩ
  right: 4700 ohms | 4.7 kilohms | 4700 Ω | 4.7
  wrong: 4.7 ohms
- prompt: What is the speed?
  answer: 20 m/s
  right: 72 km/h | 20 metres per second | 20 ms^-1 | 20 m s-1 | 20m/s | 72 kph
  wrong: 20 km/h | 20 mph | 20 m
- prompt: What is the area of a 3 m by 4 m room?
  answer: 12 m^2
  right: 12 square metres | 12 m² | 12 sq m | 120000 cm^2 | 12 m2 | 12 metres squared | 3*4=12
  wrong: 12 m | 12 cm² | 14 m²
- prompt: What is the volume?
  answer: 2 L
  right: 2 litres | 2000 ml | 2000 cm³ | 2l | 2 dm^3
  wrong: 2 ml | 2 kg
- prompt: What is the density?
  answer: 2.7 g/cm^3
  right: 2700 kg/m^3 | 2.7 g/cm³ | 2.7 g/mL | 2.7
  wrong: 2.7 kg/m^3
- prompt: At what temperature does water boil?
  answer: 100 °C
  right: 100 | 100°C | 100 degrees | 100 degrees Celsius | 100 C | 373.15 K | 212 °F | 100ºC
  wrong: 100 °F | 100 K | 90 °C
  not wrong: 373 K
- prompt: What is the angle?
  answer: 90°
  right: 90 | 90 degrees | 90 deg | ninety degrees
  wrong: 45° | 180
- prompt: What is the mass?
  answer: 2.5 kg
  right: 2500 g | 2.5 kilos | 2 kg 500 g | 2½ kg | 2.5KG
  wrong: 2.5 g | 2.5 N
- prompt: How many grams are in 3 kg?
  answer: 3000 g
  right: 3000 | 3,000 grams | 3 kg = 3000 g | There are 3000 grams in 3 kg
  not right: 3 kg | 3000000 mg
- prompt: Express 90 minutes in hours.
  answer: 1.5 h
  right: 1.5 | 1.5 hours | one and a half hours
  not right: 90 min | 5400 s
- prompt: What is the perimeter of a 3m by 4m room?
  answer: 14m
  right: 14 | 14 m | 1400 cm
- prompt: Simplify 2m + 3m.
  answer: 5m
  right: 5m | 5*m
  not right: 5 | 500 cm
- prompt: How many chambers has the heart?
  answer: 4 chambers
  right: 4 | four | four chambers | It has 4 chambers
  wrong: 2 | 3 chambers
  not right: 4 valves
- prompt: What does it cost?
  answer: £2.40
  right: 2.40 | £2.4 | 240 pence | 2.40 pounds | 240p
  not right: $2.40 | €2.40
  wrong: £24
- prompt: A pen costs $3. What do four cost?
  answer: '12'
  right: $12 | 12 dollars | $12.00 | 12$
  not right: £12
time:
- prompt: When does the train leave?
  answer: 9:15 am
  right: 9:15am | 09:15 | 9.15 a.m. | quarter past nine in the morning
  wrong: 9:15 pm | 9:45 am | 21:15
  not wrong: 9:15 | quarter past nine
- prompt: What time is it?
  answer: '3:30'
  right: half past three | 3:30 pm | 3.30 | three thirty | it is 3:30
  wrong: 4:30 | half past four
- prompt: Write 7:45 pm in 24-hour time.
  answer: '19:45'
  right: 19:45 | 1945
  not right: 7:45 pm | 07:45
- prompt: How long is the film?
  answer: 2 hours 15 minutes
  right: 135 minutes | 2.25 h | 2h15min | 2 hrs and 15 mins | It is 2 hours 15 minutes long
  wrong: 2 hours 30 minutes | 2.15 hours
roots:
- prompt: Simplify √50.
  answer: 5√2
  right: 5 sqrt 2 | 5sqrt2 | five root two | \(5\sqrt{2}\) | √50 = 5√2
  not right: √50 | sqrt(50) | 7.07 | √25*√2
  wrong: 2√5 | 25√2
  not wrong: 7.07 | 7.071
- prompt: Rationalise 1/√3.
  answer: √3/3
  right: sqrt(3)/3 | (√3)/3
  not right: 1/√3
- prompt: Find the circumference when r = 5.
  answer: 10π cm
  right: 10pi | 10π | 10 pi cm | 2*5*π = 10π
  wrong: 25π | 10
  not wrong: 31.4 | 31.42 cm
- prompt: Give 60° in radians.
  answer: π/3
  right: pi/3 | (1/3)pi | 1/3 π
  wrong: pi/6 | 3pi
- prompt: Solve x^2 = 2.
  answer: x = ±√2
  right: sqrt(2), -sqrt(2) | +-sqrt2 | x = √2 or x = -√2 | plus or minus root 2
  not right: √2
  wrong: ±2
- prompt: Solve x^2 + x - 6 = 0.
  answer: x = 2 or x = -3
  right: -3, 2 | x=-3, x=2 | {2, -3} | 2 and -3 | x1 = 2, x2 = -3 | (x+3)(x-2)=0 so x=2 or x=-3 | 2; -3 | x = 2
    and x = -3 | the roots are 2 and -3 | 2,-3
  wrong: x = -2 or x = 3 | 2, 3
  not right: 2 | -3 | 2, -3, 5 | 2, 2 | not 2 or -3
functions:
- prompt: Differentiate ln(x) + e^(2x).
  answer: 1/x + 2e^(2x)
  right: 2e^(2x) + 1/x | 2exp(2x)+1/x | dy/dx = 1/x + 2e^(2x) | x^-1 + 2e^(2x)
  wrong: 1/x + e^(2x)
- prompt: Differentiate sin(3x).
  answer: 3cos(3x)
  right: 3 cos 3x | 3*cos(3*x) | f'(x) = 3cos(3x) | The derivative is 3cos(3x)
  wrong: cos(3x) | -3cos(3x) | 3sin(3x)
- prompt: Solve e^x = 5.
  answer: ln 5
  right: ln(5) | x = ln5
  not wrong: '1.609'
  wrong: ln 4 | 5
- prompt: Simplify √(x^2).
  answer: '|x|'
  right: abs(x) | |x|
  not right: x
- prompt: Expand (x+1)^2.
  answer: x^2 + 2x + 1
  right: 1+2x+x² | x squared plus 2x plus 1 | (x+1)^2 = x^2+2x+1 | it's x^2+2x+1
  not right: (x+1)(x+1) | x^2+x+x+1
  wrong: x^2+1 | (x+1)^2 = x^2+1
equations:
- prompt: Find the line through (0, 3) with gradient -2.
  answer: y = -2x + 3
  right: y=3-2x | 2x + y = 3 | y - 3 = -2x | 3-2x | -2x+3=y | so y = -2x+3
  wrong: y = 2x+3 | 2x - y = 3
- prompt: Write 2x + y = 3 in slope-intercept form.
  answer: y = -2x + 3
  right: y = 3 - 2x
  not right: 2x + y = 3 | 2y = 6 - 4x
- prompt: Give the circle's equation.
  answer: x^2 + y^2 = 25
  right: y^2 + x^2 = 25 | x²+y²-25=0 | x^2+y^2=5^2
  wrong: x^2+y^2=5
- prompt: 'Write an equation: three more than n is seven.'
  answer: n + 3 = 7
  right: 3 + n = 7 | 7 = n+3
  not right: n = 4
  wrong: n - 3 = 7
inequalities:
- prompt: Solve 3 - x ≥ 5.
  answer: x ≤ -2
  right: x<=-2 | -2 >= x | x =< -2 | x is less than or equal to -2 | -x >= 2 so x <= -2 | x is at most -2 | -x>=2,
    x<=-2
  wrong: x >= -2 | x < -2 | x <= 2
  not wrong: (-inf, -2]
  not right: -2 | -x >= 2 | x<=-2 or x>=-2 | x = -2
- prompt: Solve |x - 1| < 2.
  answer: -1 < x < 3
  right: 3 > x > -1 | x > -1 and x < 3 | -1<x<3
  not wrong: (-1, 3)
  wrong: -1 <= x <= 3 | 1 < x < 3
  not right: x < 3 | x > -1 or x < 3
- prompt: Solve x^2 > 4, in interval notation.
  answer: (-∞, -2) ∪ (2, ∞)
  right: (-inf,-2)U(2,inf) | (2, oo) u (-oo, -2)
  wrong: (-2, 2) | (-inf,-2]U[2,inf)
  not right: x<-2 or x>2
- prompt: Give the region above the line.
  answer: y > 2x + 1
  right: 2x+1 < y | y - 2x > 1
  wrong: y < 2x+1 | y >= 2x+1
- prompt: 'Compare: 0.5 __ 0.45'
  answer: '>'
  right: '> | greater than | 0.5 > 0.45 | is greater than'
  wrong: < | less than | equal to
lists:
- prompt: Solve x + y = 5, x - y = 1.
  answer: x = 3, y = 2
  right: (3, 2) | y=2, x=3 | x=3 and y=2 | x=3 y=2 | 3, 2
  wrong: (2, 3) | x=2, y=3
  not right: x=3
- prompt: Find the vertex.
  answer: (1, -4)
  right: (1;-4) | the vertex is (1, -4) | V(1,-4) | ( 1 , -4 )
  wrong: (-1, -4) | (-4, 1)
- prompt: List the primes below 10.
  answer: 2, 3, 5, 7
  right: 7, 5, 3, 2 | 2 3 5 7 | {2,3,5,7} | 2, 3, 5 and 7 | two, three, five, seven
  wrong: 2, 3, 5, 9 | 1, 2, 3, 5, 7
  not right: 2, 3, 5
- prompt: 'Put in ascending order: 0.5, 0.05, 0.15'
  answer: 0.05, 0.15, 0.5
  right: 0.05 0.15 0.5 | 0.05 < 0.15 < 0.5
  unmarked: 0.5, 0.15, 0.05 | 0.5, 0.05, 0.15
- prompt: Simplify the ratio 10:15.
  answer: '2:3'
  right: 2 to 3 | two to three | 10:15 = 2:3 | the ratio is 2:3
  not right: 10:15 | 4:6
  wrong: 3:2 | 1:2
precision:
- prompt: Give π to 3 significant figures.
  answer: '3.14'
  right: '3.14'
  not right: 3.142 | 3.1 | 3.14159
  wrong: '3.15'
- prompt: Round 46.96 to one decimal place.
  answer: '47.0'
  right: '47.0'
  not right: 47 | 46.96
  wrong: '46.9'
- prompt: Round 3,482 to the nearest hundred.
  answer: '3500'
  right: 3,500 | three thousand five hundred
  not right: 3482 | 3480
  wrong: '3400'
- prompt: Write 45000 in standard form.
  answer: 4.5 × 10^4
  right: 4.5e4 | 4.5*10^4 | 4.5 x 10⁴ | 4.5E+4 | 4.5 times 10^4
  not right: 45000 | 45 x 10^3
  wrong: 4.5 x 10^3
- prompt: Write 3.2 × 10^-2 as an ordinary number.
  answer: '0.032'
  right: '.032'
  not right: 3.2 x 10^-2 | 3.2e-2
- prompt: What is the charge of an electron?
  answer: 1.6e-19 C
  right: 1.6 x 10^-19 | 1.6×10⁻¹⁹ coulombs
  wrong: 1.6e-18 C | 3.2e-19
  not wrong: 1.602e-19 C
- prompt: Estimate √2.
  answer: '1.41'
  tolerance: '0.01'
  right: 1.42 | 1.4 | 1.414 | about 1.41
  wrong: 1.43 | 1.5
- prompt: How far is it?
  answer: 100 km
  tolerance: 5%
  right: 95 | 105 km | 62 miles | 98000 m
  wrong: 94 km | 100 m
working:
- prompt: Solve 3x - 5 = 16.
  answer: x = 7
  right: 3x = 21 so x = 7 | 3x=21 => x=7 | 3x=21; x=21/3=7 | add 5 to get 21 then divide by 3 to get 7 | x equals
    seven | 7 since 3*7-5=16 | 16+5=21, 21/3=7 | x must be 7 | I added 5 and divided by 3 and got 7 | 3x=21 therefore
    x=7. | 3x = 21 x = 7
  wrong: 3x=11 so x=11/3 | x = 21 | 3x = 21, x = 63
  not right: 3x = 21 | x = 7 or 8 | x=6, x=7 | x is not 7 | x ≠ 7 | x > 7 | y = 7 | how do I get 7? | 3x - 5 = 16
  not wrong: 'x=7, check: 3*7-5=16 | 3x = 21 | I added 5 | 3(7)-5=16'
- prompt: Sam has 5 apples and buys 7 more. How many has he now?
  answer: '12'
  right: He has 12 apples | Sam has twelve apples now. | 5+7=12 apples | 12 in total | 5 plus 7 is 12 | a total
    of 12 | He now has 12 after buying 7 more | that makes 12 | 12 apples altogether | a dozen
  wrong: He has 13 apples | 5+7=13 | There are 35
  not right: He doesn't have 12 | He has more than 12 | at least 12 | 12 or 13 apples | He has 12 apples, or maybe
    11 | 11, no 12 | 12 and 13 | 5+7 | He has 11 or 12 | 10+1=12 | 12 hundred | less than 12 | anything but 12 |
    12 is not right | 12, 7 | 12 maybe 13 | 11 to 12 | 12x | 12th
  unmarked: I am 13 years old | give me 2 minutes | can I have 1 hint | Sam has 5 apples and buys 7 more. How many
    has he now? | I don't understand step 2
- prompt: What is 3/4 of 20?
  answer: '15'
  right: '20/4=5, 5*3=15 | 3/4 of 20 is 15 | 20 ÷ 4 × 3 = 15 | 20/4=5*3=15 | fifteen | *15* | 15!! | Answer: 15
    | ans = 15'
  wrong: 3/4 of 20 is 5
- prompt: In which year did the war end?
  answer: '1945'
  right: in 1945 | It ended in 1945. | 1945 AD
  wrong: 1944 | in 1918
  not right: before 1945 | 1944-1945
- prompt: How many million people live there?
  answer: '8'
  right: 8 million | eight
- prompt: What is the temperature change?
  answer: '-5'
  right: It falls to -5 | 3 - 8 = -5 | minus 5 | negative five | the change is -5 degrees
  wrong: 5 | the change is 5
languages:
- language: es
  prompt: ¿Cuánto es 20 + 15?
  answer: '35'
  right: treinta y cinco | creo que es 35 | son 35 | me da 35 | 20+15=35 | hay 35 | 35 profe | el resultado es treinta
    y cinco
  wrong: cuarenta | es 36
  not right: 35 o 36 | no es 35 | más de 35
- language: es
  prompt: '¿Cuánto es 1 : 4?'
  answer: 0,25
  right: 0,25 | 0.25 | un cuarto | cero coma veinticinco | 1/4
  wrong: 0,4
- language: es
  prompt: ¿Cuánto mide?
  answer: 2,5 m
  right: 2,5 metros | 250 cm | 250 centímetros | dos coma cinco metros | mide 2,5 m
  wrong: 2,5 cm
- language: es
  prompt: ¿Cuánto es 2 x 617,25?
  answer: '1234.5'
  right: 1.234,5 | 1234,50 | 1 234,5
- language: es
  prompt: Resuelve x^2 = 9.
  answer: x = 3 o x = -3
  right: 3 y -3 | x = -3 o x = 3 | ±3
- language: fr
  prompt: Combien font 90 + 7 ?
  answer: '97'
  right: quatre-vingt-dix-sept | ça fait 97 | je pense que c'est 97 | la réponse est 97 | il y en a 97
  wrong: soixante-dix-sept | quatre-vingt-sept
  not right: pas 97 | 97 ou 98 | ce n'est pas 97
- language: fr
  prompt: Combien font 200 + 71 ?
  answer: '271'
  right: deux cent soixante et onze | deux cent soixante-et-onze
- language: fr
  prompt: Donne l'ensemble des solutions.
  answer: ']2 ; 5,5]'
  right: ']2;5,5] | (2; 5.5]'
  wrong: '[2 ; 5,5]'
- language: fr
  prompt: 7 est-il premier ?
  answer: oui
  right: Oui ! | ouais | vrai | yes
  wrong: non
- language: pt
  prompt: Quanto é 100 + 23?
  answer: '123'
  right: cento e vinte e três | acho que é 123 | a resposta é 123 | deu 123 | dá 123
  wrong: cento e treze
  not right: não é 123 | 123 ou 124
- language: pt
  prompt: Quanto custa?
  answer: R$ 3,50
  right: 3,50 | R$3,50 | 3,5 reais | 350 centavos
- language: pt
  prompt: 9 é primo?
  answer: não
  right: nao | Não. | falso | no
  wrong: sim
- language: hi
  prompt: 20 + 5 कितना होता है?
  answer: '25'
  right: पच्चीस | २५ | pachis | उत्तर 25 है | 25 hoga | jawab 25 hai | mujhe lagta hai 25
  wrong: छब्बीस | 26 hai
  not right: 25 nahi | 25 ya 26 | 25 नहीं है | 25 se zyada
- language: hi
  prompt: 1000 + 250?
  answer: '1250'
  right: ek hazaar do sau pachas | एक हज़ार दो सौ पचास | 1,250
- language: hi
  prompt: क्या 7 अभाज्य है?
  answer: हाँ
  right: हां | haan | ji haan | yes
  wrong: नहीं | nahi
- prompt: Is 9 prime?
  answer: 'no'
  right: No, 9 is 3 times 3 | no because 3 divides it | false | No it isn't
  wrong: yes | Yes, it is odd
  not right: yes or no | no idea | no, I mean yes | no, I don't know how | no clue
select:
- prompt: Which are mammals?
  answer:
  - whale
  - bat
  choices:
  - whale
  - shark
  - bat
  - frog
  select: all
  right: A, C | a and c | AC | C A | whale and bat | bat, whale | I think A and C | A & C | options A and C | (a),
    (c) | whales and bats | ac
  wrong: A, B | B | A, B, C | all of them | whale, frog
  not right: A | bat | A or C | not A, C | A, C, E
- prompt: Which is a mammal?
  answer: whale
  choices:
  - shark
  - whale
  - frog
  right: b | B) whale | whales | the whale | B because it breathes air | I choose option b | wahle
  wrong: a | frog | a frog
  not right: A, B | B or C | not b
- language: es
  prompt: ¿Cuál es un mamífero?
  answer: ballena
  choices:
  - tiburón
  - ballena
  - rana
  right: la b | la ballena | creo que es la B | opción b
  wrong: tiburon
more words:
- prompt: Variables that are measured in numbers are called ___ variables.
  answer: quantitative
  right: quantitive | Quantitative variable | quantatative
  not right: qualitative | qualatative
- prompt: The ___ of a test is the chance that it finds a real effect.
  answer: power
  right: powers | pwoer | the power
  not wrong: statistical power | strength
- prompt: The range that probably holds the parameter is a confidence ___.
  answer: interval
  right: confidence interval | intervals | intervall | interal
  not right: level | confidence | integral
- prompt: A number that describes a population is a ___.
  answer: parameter
  right: paramater | parameters | perameter | parametre | population parameter
  not right: statistic | perimeter
- prompt: A number that describes a sample is a ___.
  answer: statistic
  right: statistics | statisic | sample statistic
  wrong: parameter
- prompt: A distribution with a long right tail is ___ skewed.
  answer: positively
  right: positive | postively | positively skewed | positivly
  not wrong: right
  wrong: negatively
- prompt: Each member has an equal chance in ___ sampling.
  answer: random
  right: randomly | randon | random sampling
  not wrong: randomized | simple random | randomness | probability
- prompt: The number of values that are free to vary is called what?
  answer: degrees of freedom
  right: degree of freedom | degrees freedom | the degrees of fredom
  not wrong: df | d.f. | dof
- prompt: What measures how two variables move together?
  answer: correlation
  right: correlations | corelation | correlated | correllation | correlate
  not wrong: r | correlation coefficient | Pearson's r
- prompt: Scores are ___ when the test gives the same result twice.
  answer: reliable
  right: reliability | relaible | reliably
  not right: unreliable | valid
- prompt: Which test compares three means?
  answer: ANOVA
  right: anova | an ANOVA | ANOVA test
  not wrong: analysis of variance
- prompt: Which test compares counts?
  answer: chi-square
  right: chi square | chi squared | Chi-squared test | chisquare
- prompt: How many tails does the test have?
  answer: two
  right: 2 | Two | two tails
  wrong: one | 1
- prompt: Which score says how many deviations from the mean a value is?
  answer: z-score
  right: z score | zscore | z-scores | Z | the z score
  not right: t-score | score
- prompt: Which kind of study assigns treatments?
  answer: experiment
  right: an experiment | experimental | experiments | experimental study | experiement
  not right: observational study
- prompt: Name the process that cells use to release energy.
  answer: Respiration
  right: respiring | respire | resperation
  not wrong: cellular respiration | aerobic respiration
  wrong: digestion | photosynthesis
- prompt: Which blood cells fight infection?
  answer: white blood cells
  right: white | white cells | white blood cell
  not right: red blood cells | blood cells | red
- prompt: Where does digestion end?
  answer: small intestine
  right: the small intestines | small intestin | in the small intestine
  not right: large intestine | intestine
- prompt: Which battle was fought in 1066?
  answer: Battle of Hastings
  right: Hastings | the battle of hastings | battle of hasting
  not right: Battle of Stamford Bridge | battle
- prompt: Which king had six wives?
  answer: Henry VIII
  right: henry viii | Henry 8 | King Henry VIII | Henry the 8th | Henry the eighth
  not right: Henry VII | Henry | Henry V
- prompt: Which war ended in 1945?
  answer: World War II
  right: world war 2 | World War Two
  not wrong: WW2 | WWII | second world war
  not right: World War I
- prompt: What kind of charge has an electron?
  answer: negative
  right: negative charge | negatively charged
  not wrong: '- | -1 | minus | -ve'
  wrong: positive | neutral
- prompt: Which word class is "run"?
  answer: verb
  right: a verb | verbs
  not right: adverb | noun
- prompt: Which particle has no charge?
  answer: neutron
  not right: neuron | neutrino | proton | newton
- prompt: Which process makes identical cells?
  answer: mitosis
  not right: meitosis | meiosis | miosis
- prompt: What shape has eight sides?
  answer: octagon
  right: octogon | an octagon | octagonal
  wrong: hexagon | pentagon
- prompt: What is the force of a surface on a box?
  answer: normal (reaction)
  right: normal | normal reaction | normal force
- prompt: A ___ sample gives a narrower interval.
  answer: larger
  right: larger | lrager | a larger sample
  not wrong: bigger | large | greater
  wrong: smaller
more maths:
- prompt: What is 6 x 7?
  answer: '42'
  right: 42. | 42? | =42 | 42.0 | forty-two | Its 42 | 6x7=42 | 6 x 7 is 42 | six times seven is forty two | 42
    :) | the product is 42 | ok 42 then | 42 I'm sure | I'm sure it's 42 | I think the answer's 42 | "42" | (42)
    | +42 | 042
  wrong: 48 | 6x7=48 | fourty 2 is 44 so 6x7=44
  not right: 42 48 | 42/48 | 42-48 | 42 and 48 | 42; 48 | 48, 42 | 42 or so or 50 | never 42 | isn't 42 | it can't
    be 42 | 42 is too big | 4 2 | 42k | 42 million | 42! = 5 | 4.2 | 420 | 42nd | 42 / 2 | 42 + 1 | √42 | 42^2 |
    x42 | maybe 42 maybe 48 | 42 vs 48 | 48 no wait 42 no | 41 42 43 | first 42 second 48 | > 42 | over 42 | about
    40 to 42 | 42 tenths | 42 and a half | 42 point 5 | 42 remainder 1 | 42 r 1 | minus 42 | 6x7 | 6*7= | half of
    42 | 42 twice
  unmarked: what is 6 x 7? | is it bigger than 40? | I don't know, is there a hint for 42? | page 12 | question
    3 is hard | 2 hard
- prompt: What is 1/2 + 1/3?
  answer: 5/6
  right: 3/6+2/6=5/6 | five sixths | 10/12 | 5 / 6 | The sum is 5/6. | 5 out of 6
  wrong: 2/5 | 1/2+1/3=2/5
  not wrong: 0.83 | 0.833 | 83.3%
- prompt: What is 10 ÷ 3 to 2 decimal places?
  answer: '3.33'
  right: 10/3 = 3.33 | ≈ 3.33 | ~3.33
  not right: 3.333 | 10/3 | 3.3
- prompt: What is the probability of heads?
  answer: '0.5'
  right: 1/2 | 50% | a half | half | 1 in 2 | .50 | P = 0.5 | P(heads) = 0.5
  wrong: 0.05 | 5%
- prompt: What is 15% of 200?
  answer: '30'
  right: 30 | 0.15*200=30 | 15% of 200 is 30
  not right: 30%
- prompt: A shirt costs $20 after 20% off. What was the price?
  answer: $25
  right: 25 | $25 | 25 dollars | It was $25. | 20/0.8 = $25
  wrong: $24
- prompt: By what percent did it rise?
  answer: '25'
  right: 25% | 25 percent | It rose by 25%
- prompt: Evaluate 3x + 1 when x = 2.
  answer: '7'
  right: 3(2)+1=7 | 3x+1=7 | 6+1=7
- prompt: Write 60 as a product of primes.
  answer: 2^2 × 3 × 5
  right: 2*2*3*5 | 5 x 3 x 2^2 | 2²·3·5
  not right: 60 | 4*15 | 6*10
- prompt: Simplify x^3 × x^4.
  answer: x^7
  right: x⁷ | x**7 | x^(7) | x to the power of 7
  wrong: x^12
  not right: x^3*x^4 | x^(3+4)
- prompt: Factorise 2x^2 - 8.
  answer: 2(x-2)(x+2)
  right: 2(x+2)(x-2)
  not right: 2(x^2-4) | 2x^2-8 | (2x-4)(x+2)
- prompt: Make r the subject of A = πr^2.
  answer: r = √(A/π)
  right: sqrt(A/pi) | r = sqrt(A/π)
  wrong: r = A/π
  not right: A = πr^2
- prompt: Give the formula for force.
  answer: F = ma
  right: F=ma | ma | f = m*a | F = am
  wrong: F = m/a
- prompt: What is i squared plus 3i?
  answer: -1 + 3i
  right: 3i - 1
  wrong: 1+3i
- prompt: How many solutions has x + 1 = x?
  answer: no solution
  right: no solutions | No solution. | there is no solution
  not wrong: none | 0 | zero
- prompt: Give the empty set's size.
  answer: '0'
  right: zero | 0.0 | -0 | it is 0
  wrong: '1'
- prompt: What is the limit of 1/x^2 at 0?
  answer: ∞
  right: infinity | inf | ∞
- prompt: Balance H2 + O2 -> H2O.
  answer: 2H2 + O2 -> 2H2O
  right: 2H2 + O2 → 2H2O | 2H2+O2->2H2O
  not right: H2 + O2 -> H2O | 2H2 + 2O2 -> 2H2O
- prompt: Give the ion of sodium.
  answer: Na+
  right: Na+ | Na⁺
  not right: Na | Na- | Na2+
- prompt: When did the war last?
  answer: 1914-1918
  right: 1914 - 1918 | 1914–1918
  not right: 1915-1919 | -4
  not wrong: 1914 to 1918
- prompt: When was the declaration signed?
  answer: 4 July 1776
  right: 4 july 1776 | July 4, 1776 | 4th July 1776 | July 4th 1776
  not right: 4 July 1777 | 1776
- prompt: What is the concentration?
  answer: 0.5 mol/dm^3
  right: 0.5 M | 0.5 mol/L | 0.5 mol dm^-3 | 0.5
- prompt: What is the work done?
  answer: 50 J
  right: 50 Nm | 50 N m | 0.05 kJ | W = Fd = 50 J | W = 10 N x 5 m = 50 J | 10*5 = 50 joules | The work done is
    50 J.
  wrong: 50 N | 50 W
- prompt: How tall is she?
  answer: 5 ft 4 in
  right: 64 inches | 5 feet 4 inches | 5'4"
- prompt: What is the mass?
  answer: 1,200 kg
  right: 1200 | 1.2 tonnes | 1 200 kg
signs and code:
- {prompt: "In how many orders can n books stand?", answer: n!, right: n! | n ! | I think it's n!, not right: n | (n-1)! | n!!}
- {prompt: "Which letter is it?", answer: n, not right: n!}
- {prompt: Write the condition., answer: if (!done), case: exact, right: if(!done) | `if (!done)`, not right: if (done) | if !done | if}
- {prompt: Loop for ever., answer: while (true), right: while(true), not right: while | while true | while (!true)}
- {prompt: Write the derivative., answer: y', right: y' | y’, not right: y | y''}
- {prompt: Write the second derivative., answer: f''(x), not right: f'(x) | f(x)}
- {prompt: "What frees an array?", answer: "delete[]", right: "delete [] | it's delete[]", not right: "delete | delete() | deletes[]"}
- {prompt: "What ends the decorator?", answer: return wrapper, not right: return wrapper() | return *wrapper | return_wrapper | return.wrapper}
- {prompt: Write the Python code., answer: return wrapper, not right: return wrappers | returns wrapper | return wraper}
- {prompt: "What is called?", answer: a(b(f)), right: a( b(f) ), not right: b(a(f)) | abf | a(b)(f)}
- {prompt: Compose them., answer: f(g(x+1)), not right: g(f(x+1))}
- {prompt: "Which item?", answer: "a[i+1]", not right: "a(i+1) | a[i]+1 | ai+a"}
- {prompt: "What takes keywords?", answer: "**kwargs", right: "**kwargs", not right: "*kwargs | kwargs | **kwarg"}
- {prompt: "What holds its name?", answer: __name__, right: __name__, not right: name | _name_ | __name | __Name__}
- {prompt: Decorate it., answer: "@deco", not right: "@deco() | deco"}
- {prompt: "What keeps the name?", answer: functools.wraps, right: functools.wraps. | is it functools.wraps, not right: functools.wrap | functools wraps | wraps}
- {prompt: "What finds it?", answer: getElementById, not right: getElementsById | getelementbyid | get element by id}
- {prompt: "What prints in Rust?", answer: println!, right: println!, not right: println}
- {prompt: Count down., answer: --i, not right: i | i-- | -i}
- {prompt: Add one., answer: x += 1, right: x+=1, not right: x = 1 | x =+ 1 | 1}
- {prompt: Compare them., answer: x == 1, not right: x = 1 | 1 | x != 1}
- {prompt: List them all., answer: ls -a, not right: ls a | ls --a | ls -A}
- {prompt: "Which file?", answer: .gitignore, not right: gitignore}
- {prompt: "Which folder?", answer: 'C:\temp', right: 'C:\temp', not right: 'C:\users | C:'}
- {prompt: "Which folder?", answer: /usr/bin, not right: usr/bin | /usr/bins | /bin/usr}
- {prompt: "Which tag?", answer: </p>, not right: <p> | p}
- {prompt: "What is printed?", answer: "[1, 2, 3]", right: "[1,2,3]", not right: "(1, 2, 3) | [3, 2, 1] | 1, 2, 3"}
- {prompt: "What is printed?", answer: "'5'", not right: "5"}
- {prompt: Write 5 in four bits., answer: "0101", right: "0101", not right: "101"}
- {prompt: "Which variable?", answer: $name, not right: name}
- {prompt: Call it., answer: "max(a, b)", not right: "max(b, a) | max a b"}
- {prompt: End the line., answer: break;, not right: break}
- {prompt: "Which language?", answer: C++, right: c++ | I think it's C++, not right: C | C+ | C#}
- {prompt: "What does the sign say?", answer: Stop!, right: stop | Stop.}
- {prompt: "Which ions?", answer: Na+ and Cl-, right: Cl- and Na+, not right: Na and Cl | Na- and Cl+}
- {prompt: "What is 7 + 8?", answer: $15$, right: 15 | fifteen | 15.0 | $15$, wrong: 14}
- {prompt: Expand $2(x+1)$., answer: $2x+2$, right: 2 + 2x, wrong: 2x+1}
- {prompt: "What is 7 + 8?", answer: $15$, choices: [$14$, $15$], right: 15 | B, wrong: 14}
- {prompt: "How many orders?", answer: n!, choices: [n!, 2n], right: n! | A, not right: n}
- {prompt: "How many items?", answer: len(x), right: len (x), not right: "len x | len[x]"}
- {prompt: "How slow is it?", answer: O(n), not right: On | n(O)}
- {prompt: "Which operator?", answer: "**", right: "**", not right: "* | ^"}
- {prompt: Square it in Python., answer: x**2, not right: x^2 | x*x}
- {prompt: "Which member?", answer: p->next, not right: "p next | p, next | next->p"}
- {prompt: "Which member?", answer: a.b, not right: ab}
- {prompt: "Which implication?", answer: p → q, not right: "p, q | q → p"}
- {prompt: "Which rule?", answer: "color: red", not right: "colour: red | color red"}
- {prompt: "Which rows?", answer: SELECT * FROM users, not right: SELECT * FROM user, not wrong: select * from users}
- {prompt: "Which note?", answer: B, not right: B♭ | B# | B-}
- {prompt: "Which play?", answer: Hamlet, right: the play "Hamlet" | (Hamlet) | - Hamlet | hamlet!!}
accents and apostrophes:
- {prompt: Shorten who is., answer: who's, not right: who | whos | whose}
- {prompt: Shorten we will., answer: we'll, right: We’ll, not right: well}
- {prompt: "___ raining today.", answer: It's, not right: its}
- {prompt: "What did she say?", answer: we're late, not right: were late}
- {prompt: "The bone of the dog is the ___ bone.", answer: dog's, not right: dogs | dogs'}
- {prompt: "What links V and I?", answer: Ohm's law, right: ohms law | ohm law}
- {prompt: "Translate into French: where", answer: où, right: Où, not right: ou}
- {prompt: "___ est la gare ?", answer: Où, not right: ou}
- {language: fr, prompt: Il est ___ de lui., answer: sûr, not right: sur}
- {language: fr, prompt: "Où vont les enfants ?", answer: école, right: ecole, not right: ècole}
- {prompt: "Fix this: cancion", answer: canción, not right: cancion | cáncion}
- {language: es, prompt: "¿Qué se canta?", answer: canción, right: cancion}
- {language: es, prompt: "¿Qué son doce meses?", answer: año, not right: ano}
- {language: es, prompt: "¿Quién es el padre?", answer: papá, not right: papa}
- {language: es, prompt: "¿Qué hizo ayer?", answer: cantó, not right: canto}
- {language: pt, prompt: "O que é o Brasil?", answer: país, not right: pais}
- {language: de, prompt: "Wie ist das Wetter?", answer: schön, not right: schon}
- {prompt: "What is the pinyin for horse?", answer: mǎ, right: mǎ, not right: mā | ma}
- {prompt: "Who wrote Jane Eyre?", answer: Brontë, right: bronte}
order:
- {prompt: "Name the colours of a traffic light, top to bottom.", answer: "red, amber, green", unmarked: "green, amber, red"}
- {prompt: "List the first three planets, nearest the Sun first.", answer: "Mercury, Venus, Earth", right: mercury then venus then earth | 1. Mercury 2. Venus 3. Earth, unmarked: "Earth, Venus, Mercury"}
- {prompt: "How does a butterfly grow?", answer: "egg, larva, pupa", unmarked: "larva, egg, pupa"}
- {prompt: "Give the food chain.", answer: "grass -> rabbit -> fox", right: "grass, rabbit, fox", not right: "fox -> rabbit -> grass"}
- {prompt: "List the primes under 6, biggest first.", answer: "5, 3, 2", unmarked: "2, 3, 5"}
- prompt: Name three planets.
  answer: Mercury, Venus, Earth
  ordered: true
  right: mercury venus earth | Mercury, Venis and Earth | Mercury > Venus > Earth
  wrong: Venus, Mercury, Earth | earth venus mercury | Earth, Mercury
  unmarked: Mercury, Venus | Earth is nearest and after that come Venus and Mercury
- {prompt: List them., answer: "2, 3, 5", ordered: true, right: 2 3 5 | 2 < 3 < 5, wrong: "3, 2, 5"}
- {prompt: "What do you do?", answer: "Boil the water in a pan; Add the tea leaves to it; Pour", ordered: true, right: "boil water in a pan, add tea leaves, pour", wrong: "Pour; Boil the water in a pan; Add the tea leaves to it"}
- {prompt: Sort them., choices: [pupa, egg, larva], answer: [egg, larva, pupa], select: all, ordered: true, right: "B, C, A | BCA", wrong: "A, B, C"}
exact matches:
- prompt: Print it.
  answer: print("Hi")
  match: exact
  right: print( "Hi" ) | print(“Hi”) | `print("Hi")` | I think it's print("Hi") but I'm not sure
  wrong: print("hi") | print(Hi) | Print("Hi") | print("Hi"); | print('Hi') | echo Hi
  unmarked: hint | I don't know | print("Hi"). | my cat has just jumped on the desk
- {prompt: "Which day?", answer: Wednesday, match: exact, wrong: Wensday | wednesday | Wednesdays | Wednes day}
- {prompt: "Which day?", answer: Wednesday, match: exact, case: any, right: wednesday, wrong: wensday}
- {prompt: "What does 6 / 2 print?", answer: "3.0", match: exact, right: "3.0", wrong: 3 | 3.00 | three}
- {prompt: "What is sung?", answer: canción, match: exact, wrong: cancion}
guesses from the prompt:
- {prompt: "During a dry spell, which gas do plants give off?", answer: oxygen, right: oxigen, wrong: nitrogen}
- {prompt: "Which gas, spelt with six letters, do plants give off?", answer: oxygen, not wrong: oxigen}
- {prompt: "In order to see colour we need three cones. Name them.", answer: "red, green, blue", not wrong: "blue, green, red"}
- {prompt: "Ten percent were ill. What share is one in four?", answer: "0.25", not wrong: 25%}
unknowns that may be negative:
- {prompt: Simplify., answer: sqrt(x^2), not right: x}
- {prompt: Simplify., answer: sqrt(x^2 y^2), not right: xy}
- {prompt: Simplify., answer: y = sqrt((x+1)^2), not right: y = x+1}
- {prompt: Simplify., answer: "|x|y", not right: "x|y|"}
units that nothing names:
- {prompt: "How many legs has a spider?", answer: 8, right: 8 legs, not right: 8 kg | 800% | $8 | 8 metres | 8 bananas | it has 8 eyes | 8°}
- {prompt: Convert 3072 m to kilometres., answer: '3.072', wrong: '3.073'}
- {prompt: Write fourteen and twenty-four thousandths as a decimal., answer: '14.024', wrong: '14.025'}
- {prompt: Convert 4 l to ml., answer: 4000 ml, not right: 4000 bananas | 4000 furlong}
- {prompt: "A car goes 100 km in 2 hours. How fast?", answer: 50, right: 50 km/h, not right: 50 kg}
- {prompt: "What is the area of a 3 cm by 4 cm card?", answer: 12, right: 12 cm² | 12 square centimetres}
- {prompt: "How big is each angle of a square?", answer: 90, right: 90° | 90 degrees}
choices that are letters:
- {prompt: "Which vitamin?", answer: D, choices: [D, A, B, C], right: A | a | A) D, unmarked: D, wrong: B | B) A | D) C}
a guess with a doubt:
- prompt: What is 1/2 + 1/4?
  answer: 3/4
  right: I think it's 3/4 but I'm not sure | 3/4, not sure though | 3/4 idk | I don't know, maybe 3/4? | 3/4 (not sure) | 3/4 but I could be wrong
  wrong: I think it's 2/6 but I'm not sure | not sure but 2/6
  unmarked: I'm not sure | 3/4 or 2/6, I'm not sure | I'm not sure it's 3/4 | question 3, I don't know
- {prompt: "Which gas?", answer: oxygen, right: "oxygen but I'm not sure | maybe oxygen, I don't really know", unmarked: "honestly, I don't know | I tried but I don't know | sorry, not sure"}
- {prompt: "Which gas?", answer: oxygen, choices: [argon, oxygen], right: I think B but I am not sure}
- {language: es, prompt: "¿Cuánto es?", answer: 3/4, right: creo que es 3/4 pero no estoy segura}
- {language: fr, prompt: "Combien ?", answer: 3/4, right: je pense que c'est 3/4 mais je ne suis pas sûr}
- {language: pt, prompt: "Quanto é?", answer: 3/4, right: acho que é 3/4 mas não tenho certeza}
harmless words and other forms:
- {prompt: "How do puddles dry?", answer: evaporation, right: the process of evaporation | it just evaporates | a process known as evaporation, not right: slow evaporation and rain}
- {prompt: "What do plants give off?", answer: oxygen, right: oxygen gas, not right: liquid oxygen}
- {prompt: Name one right., answer: [freedom of speech, freedom of religion], right: "free speech | religious freedom | freedom of speech and freedom of religion", not right: "freedom of speech and guns | freedom from religion"}
- {prompt: "What do we breathe out?", answer: [carbon dioxide, CO2], right: carbon dioxide (CO2), not right: carbon dioxide (CO)}
- {prompt: "What makes up Congress?", answer: the Senate and the House of Representatives, right: house of representatives and senate}
- {prompt: "What is the economic system?", answer: capitalism, right: capitalist | a capitalist system, not right: capital}
- {prompt: "What does the line show?", answer: rate of heat loss, right: heat loss rate, not right: loss of heat rate}
hyphens:
- {prompt: "What is it to sign again?", answer: re-sign, right: re sign | to re-sign, not right: resign | resigned}
- {prompt: "What is it to get better?", answer: recover, right: recovering, not right: re-cover | re cover}
- {prompt: "What sets how big text is?", answer: font-size, right: Font-size, not right: font-sizes | fontsize | font-szie}
- {prompt: "Which CSS rule?", answer: margin-top, not right: margin top}
- {prompt: "What is sulfur?", answer: non-metal, right: nonmetal | non metals}
- {prompt: "What are mammals?", answer: warm-blooded, right: warm blooded | warmblooded}
- {prompt: "What do leaves need?", answer: sunlight, right: sun-light | sun light}
small words that tie a key together:
- {prompt: "How do you test for no value?", answer: x is None, not right: x None | is x None}
- {prompt: "How do you compare two objects?", answer: a is b, not right: b | a b}
- {prompt: "How do you sort rows?", answer: ORDER BY, right: order by, not right: ORDER | BY ORDER}
- {prompt: "How do you loop?", answer: for item in items, not right: item in items | for item items | for items in items}
- {prompt: "What uploads commits?", answer: git push origin, not right: git pushed origin | git push to origin}
- {prompt: "Which way does heat flow?", answer: from hot to cold, right: hot to cold, not right: to hot from cold | hot from cold}
- {prompt: "What happens?", answer: the dog chases the cat, right: dog chased cat, not right: the dog is chased by the cat}
- {prompt: "What shape is it?", answer: skewed to the right, right: skewed right}
- {prompt: "Which method sets up an object?", answer: __init__, right: the __init__ method, not right: the init method | the __init__ object}
an order, however it is written:
- prompt: Give the stages.
  answer: egg, larva, pupa
  ordered: true
  right: egg/larva/pupa | egg - larva - pupa | first the egg, next the larva, after that the pupa
  wrong: larva-egg-pupa | larva < egg < pupa | first larva, then egg, and finally pupa
  unmarked: pupa last, egg first, larva second | not larva, egg, pupa | 2. larva 1. egg 3. pupa | 2. egg 1. larva 3. pupa
- {prompt: Sort them., answer: "B, A, C", ordered: true, right: b a c | BAC, wrong: ABC | a b c | A-B-C}
- {prompt: Sort them., answer: "2, 5, 9", ordered: true, right: 2 then 5 then 9, wrong: 5 then 2 then 9, not right: "2, -5, 9 | 2/5, 9"}
- {prompt: Sort them., answer: ["C, B, A", "wash it, cut it up, cook it"], ordered: true, right: CBA, wrong: "ABC | cook it, cut it up, wash it"}
a short word is no typo:
- {prompt: "Which disease?", answer: hepatitis B, right: hepatitus b, not right: hepatitis}
a number and a word as keys:
- {prompt: "How many times does it run?", answer: ["1", once], right: once | one | 1 time, wrong: 3 | 3 times | 0, not wrong: a single time}
- {prompt: "How many lines does this code print?", answer: ["2", two], right: two | 2 lines, wrong: 0 | zero, not wrong: a couple}
- {prompt: "When did the Berlin Wall fall?", answer: ["1989", late eighties], wrong: 1961, not wrong: the end of the eighties}
working in figures and the answer in words:
- prompt: "Add 5 and 3, and double it."
  answer: 16
  not wrong: 5 plus 3 is 8, doubled makes sixteen | its 8 and twice that is sixteen
  not right: 5 plus 3 is 8, doubled makes fifteen
  wrong: one more try, 5 plus 3 is 8, doubled makes 15
- {prompt: "Food keeps 3 days, counting today. How many more days is that?", answer: 2, not wrong: "3 days counting today, so two more"}
- {language: es, prompt: "Suma 5 y 3, y dobla el resultado.", answer: 16, not wrong: "5 más 3 es 8, y el doble es dieciséis"}
