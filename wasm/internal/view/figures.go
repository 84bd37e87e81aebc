package view

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/opencode-weft/weft/hostabi"
)

// The TUIs draw these figures without the engine. Package tuigen gives them
// the data below, and vectors that hold their logic to this file's.

// NoPhase names the group of agents outside every phase.
const NoPhase = "(no phase)"

// How tokens and dollars are written.
const (
	TokenDecimals     = 1
	Currency          = "$"
	CostDecimals      = 2
	SmallCost         = 0.01 // below this, CostDecimals would hide the amount
	SmallCostDecimals = 4
	TokensThenCost    = " tokens · "
)

// Unit is a multiple in which amounts of From or more are written.
type Unit struct {
	From, Size int64
	Suffix     string
}

// The units of tokens and of seconds, largest first.
var (
	TokenUnits = []Unit{{999_950, 1e6, "M"}, {1000, 1000, "k"}}
	TimeUnits  = []Unit{{3600, 3600, "h"}, {60, 60, "m"}, {1, 1, "s"}}
)

// Tokens gives 950, 12.3k or 4.5M.
func Tokens(n int64) string {
	for _, unit := range TokenUnits {
		if n >= unit.From {
			return fixed(float64(n)/float64(unit.Size), TokenDecimals) + unit.Suffix
		}
	}
	return strconv.FormatInt(n, 10)
}

// Cost gives $0.42 or $0.0042.
func Cost(dollars float64) string {
	if dollars > 0 && dollars < SmallCost {
		return Currency + fixed(dollars, SmallCostDecimals)
	}
	return Currency + fixed(dollars, CostDecimals)
}

// CostsAlike gives what writes the costs of a table of these calls, all with the decimals that the smallest needs for two digits.
func CostsAlike(calls []hostabi.AgentView) func(dollars float64) string {
	decimals := CostDecimals
	for i := range calls {
		if cost := calls[i].Spend.Cost; cost > 0 && cost < 10*SmallCost {
			decimals = SmallCostDecimals
		}
	}
	return func(dollars float64) string { return Currency + fixed(dollars, decimals) }
}

// Spent gives "12.3k tokens · $0.42".
func Spent(s hostabi.Spend) string { return Tokens(s.Tokens) + TokensThenCost + Cost(s.Cost) }

func fixed(x float64, decimals int) string { return strconv.FormatFloat(x, 'f', decimals, 64) }

// Duration gives 250ms, 12s, 3m05s or 1h02m.
func Duration(ms int64) string {
	if ms > 0 && ms < 1000 {
		return fmt.Sprintf("%dms", ms)
	}
	s, last := max(0, ms/1000), len(TimeUnits)-1
	for i, unit := range TimeUnits[:last] {
		if next := TimeUnits[i+1]; s >= unit.From {
			return fmt.Sprintf("%d%s%02d%s", s/unit.Size, unit.Suffix, s%unit.Size/next.Size, next.Suffix)
		}
	}
	return strconv.FormatInt(s, 10) + TimeUnits[last].Suffix
}

// Elapsed is the time from start to end, or to now while there is no end. It is "" before the start.
func Elapsed(start, end, now int64) string {
	if start == 0 {
		return ""
	}
	return Duration(cmp.Or(end, now) - start)
}

// Ended is how many of the agents have ended.
func Ended(c hostabi.Counts) int { return c.Completed + c.Failed + c.Stopped }
