package experiment

import (
	"math"

	"github.com/lento/lento/expansion"
)

// Printed is a column of Table II of Escalante and Wiskott. A value that the paper leaves out is NaN.
type Printed struct {
	// P, OvLabels and Oamp are the rows P1 to Oamp, named as in package heuristics.
	P              [7]float64
	OvLabels, Oamp float64
	// DeltaTrain, DeltaTest and RMSE are the last three rows, which come from the paper's photographs.
	DeltaTrain, DeltaTest, RMSE float64
}

// TableII returns the printed column of e, and whether there is one. If not, all its values are NaN.
func TableII(e expansion.Expansion) (Printed, bool) {
	no := math.NaN()
	column, ok := map[string]Printed{
		"identity": {[7]float64{0, 1, 1, 1, 1, 1, 1}, 0.9969, 1, 1.0460, 1.0701, 17.96},
		"qexp":     {[7]float64{0, 0.7810, 0.7071, 0.7933, 0.8209, 0.7137, 0.7163}, 1.0959, 1.0520, 0.1844, 275.3278, 27.54},
		"cexp":     {[7]float64{0, 0.7810, 0.7032, 0.7934, 0.7755, 0.6962, 0.6599}, no, no, no, no, no},
		"qexp/q2":  {[7]float64{0.3777, 0.7348, 0.6706, 0.7725, 0.8084, 0.6603, 0.6608}, 1.0946, 0.9631, 0.0588, 0.1555, 5.85},
		"cexp/q3":  {[7]float64{0.1122, 0.7815, 0.6421, 0.8259, 0.7118, 0.6134, 0.5518}, no, no, no, no, no},
		"qexp*0.4": {[7]float64{0.2648, 0.7431, 0.7225, 0.7766, 0.8202, 0.6673, 0.6607}, 1.0938, 0.9793, 0.0283, 0.1154, 6.18},
		"cexp*0.3": {[7]float64{0.0122, 0.7498, 0.6659, 0.7853, 0.7251, 0.6099, 0.5574}, no, no, no, no, no},
		"0.8exp":   {[7]float64{0, 0.7431, 1.0001, 0.7766, 1, 1, 1.0001}, 0.9970, 0.9854, 0.2829, 0.2855, 6.16},
		"sexp":     {[7]float64{0, 0.7810, 1.0001, 0.7933, 1, 1, 1}, 0.9977, 1.0872, 0.5176, 12.7479, 16.44},
	}[e.String()]
	if !ok {
		column = Printed{[7]float64{no, no, no, no, no, no, no}, no, no, no, no, no}
	}
	return column, ok
}

// Scored returns the six expansions for which Table II has every row.
func Scored() (six []expansion.Expansion) {
	for _, e := range expansion.Paper() {
		if column, _ := TableII(e); !math.IsNaN(column.RMSE) {
			six = append(six, e)
		}
	}
	return six
}
