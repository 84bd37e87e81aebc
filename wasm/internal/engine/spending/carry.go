package spending

import "math"

// Carry counts toward the ceiling what earlier runs have spent, in dollars.
func (a *Account) Carry(cost float64) {
	a.nanoUSD += int64(math.Round(min(max(cost*1e9, 0), maxUsage)))
}
