package gpu

import "github.com/lento/lento/backend"

// Rates holds floating-point operations a second.
type Rates struct {
	Float64 float64
	// Int8 counts the operations in float64 that residues stand for. It is 0 where they would not be used.
	Int8 float64
}

// Rates estimates how fast the card forms Gram matrices of the given order. It needs no context. The figures come from the
// card's attributes and the costs by which products are planned, none of which has been measured.
func (d Device) Rates(order int) Rates {
	const achieved = 0.8 // of what the plan promises
	order = min(max(order, 1), 1<<14)
	products, _ := d.arithmetic() // Open reports a bad setting
	planner, depth := newPlanner(d, products), max(d.block()/order, 2048)
	y := backend.Contiguous(nil, order, depth)
	p := product{a: y, b: y, outputs: [2]output{{c: backend.Contiguous(nil, order, order)}}, region: upper, gram: true}
	rate := func(cycles float64) float64 { return achieved * float64(y.Len()) * float64(order) / cycles * d.Clock }

	_, cycles := planner.plan(p)
	rates := Rates{Float64: rate(cycles)}
	if planner.takesResidues(p, cycles) {
		rates.Int8 = rate(planner.residueCycles(p))
	}
	return rates
}
