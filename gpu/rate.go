package gpu

import "github.com/lento/lento/backend"

// Rate estimates the floating-point operations a second at which the card forms Gram matrices of the given order, and
// reports whether it would take residues for them. It needs no context. It comes from the card's attributes and the costs
// by which products are planned, none of which has been measured.
func (d Device) Rate(order int) (rate float64, residues bool) {
	const achieved = 0.8 // of what the plan promises
	order = max(order, 1)
	way, _ := d.productWay() // Open reports a bad setting
	planner, depth := newPlanner(d, way), max(d.block()/order, 2048)
	y := backend.Contiguous(nil, order, depth)
	p := product{a: y, b: y, outputs: [2]output{{c: backend.Contiguous(nil, order, order)}}, region: upper, gram: true}
	_, cycles := planner.plan(p)
	residues = planner.takesResidues(p, cycles)
	if residues {
		cycles = planner.residueCycles(p)
	}
	return achieved * float64(order) * float64(order) * float64(depth) / cycles * d.Clock, residues
}
