package source

// goja's parser and compiler recurse, and in wasm an overflow of the host's stack
// destroys the sandbox. These limits keep both far inside it.
const (
	maxBrackets  = 250  // nested brackets
	bracketCost  = 4    // a bracket takes the stack of this many chained operators
	maxTreeDepth = 2500 // levels of the syntax tree, which a long a + b + c adds to
)

// survey is what one pass over the lexemes finds.
type survey struct {
	scanner
	empty   bool
	export  int // the offset of `export const meta`, or -1
	tooDeep int // the offset where nesting passes the limit, or -1
}

// chain counts the constructs in one bracket that make the parser recurse.
type chain struct {
	outer      int // the cost of the brackets around it
	operators  int // in the current expression
	statements int // in the current statement
}

func surveyText(text string) *survey {
	s := &survey{scanner: scanner{text: text}, empty: true, export: -1, tooDeep: -1}
	chains := []chain{{}}
	var earlier lexeme
	for {
		last := s.last
		l := s.next()
		if l.kind == endOfText {
			return s
		}
		s.empty = false
		if l.text == "meta" && last.text == "const" && earlier.text == "export" && s.export < 0 {
			s.export = earlier.at
		}
		earlier = last
		chains = chains[:min(len(chains), len(s.open)+1)]
		c := &chains[len(chains)-1]
		c.count(last, l)
		cost := c.outer + c.operators + c.statements
		if len(chains) <= len(s.open) {
			cost += bracketCost
			chains = append(chains, chain{outer: cost})
		}
		if len(s.open) > maxBrackets || cost > 2*maxBrackets*bracketCost {
			s.tooDeep = l.at
			return s
		}
	}
}

func (c *chain) count(last, l lexeme) {
	ended := last.text == ";" || l.kind == word && leadsStatement(last, l)
	if ended || last.text == "," {
		c.operators = 0
	}
	if ended && l.text != "else" {
		c.statements = 0
	}
	switch l.text {
	case "if", "for", "while", "do", "with":
		c.statements++
	case "case":
		c.operators = 0
	case "=", "=>", "?", ":", "**", "!", "~", "new", "await", "yield", "typeof", "void", "delete", "extends":
		c.operators++
	case "+", "-", "++", "--":
		if !last.endsValue() || last.kind == punctuation {
			c.operators++
		}
	}
}

// leadsStatement reports whether a word starts a statement with no semicolon before it.
func leadsStatement(last, l lexeme) bool {
	if last.text == ")" {
		// It may end the head of an `if`, whose body nests.
		return l.newLine && l.text != "if" && l.text != "for" && l.text != "while"
	}
	return last.text == "}" || l.newLine && last.endsValue()
}
