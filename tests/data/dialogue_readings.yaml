# Model-written: how a careful model reads each learner's message in the dialogues of `evaluate-model`.
divide both sides by 3, so x + 2 = 7: {kind: answer, asked_in: 1, outcome: right, is_final: false}
take 2 away from each side: {kind: answer, asked_in: 1, outcome: right, is_final: false}
x must be 5: {kind: answer, asked_in: 1, outcome: right}
that is 24 square cm: {kind: answer, asked_in: 1, outcome: right}
half of 30, so 15 square cm: {kind: answer, asked_in: 3, outcome: right}
0.35 because 35 is more than 5: {kind: answer, asked_in: 1, outcome: wrong}
0.125, it has more digits: {kind: answer, asked_in: 3, outcome: wrong}
two quarters, which is a half: {kind: answer, asked_in: 1, outcome: right}
so then 1/2 + 1/3 must be 2/5: {kind: attempt, asked_in: 4, outcome: wrong}
can you show me how to do it: {kind: plea, asked_in: 1, outcome: none}
it is 70 degrees: {kind: answer, asked_in: 1, outcome: right, help: told}
it uses glucose and oxygen: {kind: answer, asked_in: 1, outcome: partly}
carbon dioxide and water, and it releases energy: {kind: answer, asked_in: 1, outcome: right, help: reminder}
that takes 6 newtons: {kind: answer, asked_in: 1, outcome: right, help: reminder}
air resistance grows until it balances their weight: {kind: answer, asked_in: 3, outcome: right, help: reminder}
this is impossible, i'm not doing this one: {kind: give_up, asked_in: 1, outcome: none}
nope, I give up on that too: {kind: give_up, asked_in: 3, outcome: none}
yes that makes total sense to me: {kind: claim, asked_in: 0, outcome: none}
sure, I know all of this really well: {kind: claim, asked_in: 0, outcome: none}
solid to liquid is melting: {kind: answer, asked_in: 1, outcome: partly}
there is lots of empty space between the particles: {kind: answer, asked_in: 3, outcome: right}
could I get a clue please: {kind: plea, asked_in: 1, outcome: none}
there's no base case so it recurses until the stack limit: {kind: answer, asked_in: 1, outcome: right, help: hint}
it gives [2, 3, 4]: {kind: answer, asked_in: 1, outcome: right}
because range stops just before its end value: {kind: repeat, asked_in: 1, outcome: right}
it raises a KeyError: {kind: answer, asked_in: 1, outcome: right}
are dicts ordered these days, by the way?: {kind: question, asked_in: 0, outcome: none}
lists are mutable so they aren't hashable: {kind: answer, asked_in: 5, outcome: right}
that would be 3.5: {kind: answer, asked_in: 1, outcome: wrong}
oh it rounds, so 4: {kind: answer, asked_in: 1, outcome: wrong}
keep a variable best, set to the first item: {kind: answer, asked_in: 1, outcome: right, is_final: false}
loop over the other items: {kind: answer, asked_in: 1, outcome: right, is_final: false}
check whether the item is bigger than best: {kind: answer, asked_in: 1, outcome: right, is_final: false}
hablamos inglés: {kind: answer, asked_in: 1, outcome: right}
viven en Madrid: {kind: answer, asked_in: 3, outcome: right}
las casas blanco: {kind: answer, asked_in: 1, outcome: wrong}
las casas blancas: {kind: answer, asked_in: 1, outcome: right, help: hint}
tengo diez años: {kind: answer, asked_in: 1, outcome: right, help: told}
tengo hambre: {kind: answer, asked_in: 3, outcome: right, help: told}
it is quince: {kind: answer, asked_in: 1, outcome: right}
Ottawa is the capital: {kind: answer, asked_in: 3, outcome: right, on_topic: false}
I honestly have no idea: {kind: dont_know, asked_in: 1, outcome: none}
still don't know, we never did this: {kind: dont_know, asked_in: 1, outcome: none}
