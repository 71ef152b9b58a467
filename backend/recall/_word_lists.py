"""Facts about words, in the languages that courses can have."""

# Stop words say nothing of a message's subject. One that means something in another of these languages is left out:
# "son", "sin", "car", "pour", "mais".
_ENGLISH = """
a about above after again all also am an and another any anything are aren't as at be because been before being
below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't down during each
else ever few for from further get got had hadn't has hasn't have haven't having he her here hers herself him himself
his how i i'd i'll i'm i've if in into is isn't it its itself just let me might more most much must my myself no nor
not now of off on once only or other our ours ourselves out over own really same shall she should shouldn't so some
something such than that the their theirs them themselves then there these they they're they've this those through to
too under until up us very was wasn't we we'd we'll we're we've were weren't what when where which while who whom whose
why will with won't would wouldn't you you'd you'll you're you've your yours yourself yourselves
cant didnt doesnt dont im ive isnt whats
hello hey hi oh ok okay please thank thanks yeah yes
"""
# A question about the past is made of these, whatever it is about.
_OF_TALKING = """
say says said saying tell tells told talk talks talked talking mention mentions mentioned discuss discussed
explain explained remember remind dije dijiste dijo hablamos disse falamos dit parlé कहा बताया
"""
_SPANISH = """
al algo como con cual cuales cuando de del donde el ella ellos en es esa ese eso esta estas este esto estoy fue ha han
hola la las le les lo los mas mi mis muy nos para pero por porque que quien se si sobre su sus te tengo ti tu tus un
una uno unos y ya yo
"""
_FRENCH = """
ai au aux avec avez avons ce ces cette dans des du elle est et il ils je ma mes moi mon ne nous ou pas quand quel
quelle qui quoi sa ses sont suis sur ta tes toi une vos votre vous
"""
_PORTUGUESE = (
    "ao com da das e ela ele em essa esse eu foi isso meu minha na nao nas o os qual quando seu sua um uma voce"
)
_HINDI = """
और आप इस उस एक कब कहाँ का कि किया की के कैसे को कौन क्या क्यों तो तुम था थी थे नहीं ने पर बारे भी मुझे में मेरा मेरी मेरे
मैं मैंने यह ये वह वे से हम हूँ हूं है हैं हो
"""

STOP_WORDS = f"{_ENGLISH} {_OF_TALKING} {_SPANISH} {_FRENCH} {_PORTUGUESE} {_HINDI}"

# Stop words that are something else when they are written so.
NAMES = "Ai Al Ella Han Les Una Uma Will"
NAMES_INSIDE_A_SENTENCE = "A Can Das Del Do E Ela Ha He Lo Ma Mi More O So Su Tu Who Y Yo"
INITIALS = "AI AS EU IT LA OS UN US WHO"
# After one of these, "Will" is a verb and "Al" a preposition.
AFTER_NO_NAME = "a an any he i it my our she that the there these they this those u we you your"

# They tell English from Spanish, French and Portuguese, whose stemmers would join "car" and "care".
ENGLISH_WORDS = " ".join(sorted(set(_ENGLISH.split()) - {"a", "as", "do", "has", "he", "me", "no", "on", "ok"}))
ROMANCE_WORDS = f"{_SPANISH} {_FRENCH} {_PORTUGUESE} dije dijiste hablamos disse falamos gusta gosto j'ai c'est"

# A message that has one of these puts something right. "*" stands for any ending.
OF_CHANGE = """
after all, any more, anymore, brought forward, called off, cancel*, changed, correction, delayed, extended, gave up,
given up, got it wrong, got that wrong, i meant, instead, moved, my mistake, no longer, postponed, pushed back,
put back, quit, renamed, reschedul*, scratch that, stopped, swapped, switched, turns out, was wrong,
adelant*, aplaz*, cambi*, deje de, en lugar de, en vez de, equivoque, movieron, movio, mudamos, mude, pospu*,
quise decir, ya no,
a la place, annul*, arrete, au lieu de, avance au, changee, decale*, demenage*, deplace*, j'ai change,
ont change, plus du tout, reporte, reportee, repousse*, trompe, trompee, voulais dire,
adiad*, ao inves, em vez de, enganei, ja nao, mudaram, mudei, mudou, nao mais, parei, quis dizer, remarc*, troquei,
trocaram, trocou,
छोड़, टल, बजाय, बदल*, रद्द
"""
# One of these begins the name of the thing that has changed.
DETERMINERS = """
my, our, the, el, la, las, los, mi, mis, le, les, ma, mes, mon, notre, meu, meus, minha, minhas, o, os, मेरा, मेरी, मेरे
"""
# With one of these, a message may put something right.
HINTS_OF_CHANGE = """
actually, dropped, new, now, nowadays, oops, sorry, these days, update*,
ahora, al final, en realidad, nuev*, perdon,
desormais, en fait, finalement, maintenant, nouveau, nouvel*, pardon,
afinal, agora, desculp*, na verdade, nova, novo,
अब, असल में, गलती, दरअसल, नई, नए, नया
"""

# In scripts without spaces, these are cut out wherever they stand.
UNSPACED_STOP_WORDS = """
为什么 什么 什麼 怎么 怎麼 关于 關於 我们 我們 你们 这个 那个
的 了 是 我 你 您 他 她 吗 嗎 呢 吧 在 和 很 也 就 都 这 這 那 说 說
について でした ました ません ですか ますか です ます 私 僕 何
อะไร เกี่ยวกับ อย่างไร ครับ ค่ะ ฉัน ของ และ เป็น คือ ไหม ไม่ ได้ ที่ ว่า
"""

# What a stemmer cannot join. "What did I buy?" is answered by "I bought". Forms with a second meaning are left out.
IRREGULAR_FORMS = """
become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught child/children
choose/chose/chosen come/came draw/drew/drawn drink/drank drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed
feel/felt fight/fought find/found fly/flew/flown foot/feet forget/forgot/forgotten give/gave/given go/went/gone/goes
grow/grew/grown half/halves hear/heard hide/hid/hidden hold/held keep/kept know/knew/known learn/learnt lose/lost
make/made man/men mean/meant meet/met mouse/mice pay/paid ride/rode/ridden run/ran see/saw/seen sell/sold send/sent
sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam
take/took/taken teach/taught think/thought throw/threw/thrown tooth/teeth understand/understood wake/woke
wear/wore/worn win/won woman/women write/wrote/written
bacterium/bacteria criterion/criteria formula/formulae fungus/fungi hypothesis/hypotheses index/indices locus/loci
matrix/matrices nucleus/nuclei radius/radii vertex/vertices
"""

# Snowball goes by accents, which terms have lost, and leaves some plurals apart. It is also given these endings.
ROMANCE_ENDINGS = """
abamos/ar aes/ao ais/al avamos/ar ces/z ee/ée ees/ées eis/el ent/er erent/èrent iamos/íamos ian/ían iere/ière io/ió
ite/ité ns/m oes/ao ois/ol ons/er
"""

# What makes one word of another: "dyslex-ia" and "dyslex-ic", "music" and "music-ian".
DERIVING_ENDINGS = """
a able age al an ance ant ar ary ate atic ation ce cy e ed en ence ent er ery ese ety ful hood ia ial ian ic ical ice
ied ier ies ing ion ish ism ist istic istry ity ive ize less ly m ment ness o or ous ry ship sis sy t th tic tion
tist ual ure y
ado cao cion dad dade dor eiro ero eur euse eux ica icien ico ie ien ique ismo ista iste ite ito osa oso
"""

# Arabic and Hebrew write "the", "and", "in" and the like as the start of the next word.
ARABIC_PREFIXES = "ال وال بال كال فال لل وبال ولل و ب ل"
HEBREW_PREFIXES = "ה ו ב ל מ ש כ וה וב ול ומ שה שב של מה כש כשה ומה"

# These count towards a score, but a message that shares only these with a query is not about the same thing.
EVERYDAY_WORDS = """
ask back best big come day different far feel find first give go good great happen help keep kind know last learn let
like little long look lot love make many maybe mean need never new next nice often old one people put question right see
start still sure take thing think time today try two type understand use usually want way well work year
"""
