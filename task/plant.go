package task

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// PlantSensors returns the names of the columns of [Plant].
func PlantSensors() []string { return []string{"feed", "level", "outflow", "temperature", "cooling"} }

// Plant returns a log of a cooled tank, simulated as a linear system about its operating point.
//
// The feed wanders, and brings heat. One controller holds the level by the outflow, and another the temperature by the flow
// of cooling water. From the row numbered fault on, counted from 1, the cooling water is warmer, so the controller needs
// more of it. No sensor measures that water's temperature. With fault 0 all rows are normal.
func Plant(rows, fault int, seed uint64) *mat.Dense {
	const settling = 200 // rows before the log begins
	operatingPoint, sensorNoise := []float64{50, 60, 50, 80, 40}, 0.1
	rng := rand.New(rand.NewPCG(seed, 0))
	x := mat.NewDense(rows, len(operatingPoint), nil)
	var feed, level, outflow, temperature, cooling, accumulated float64
	for row := 1 - settling; row <= rows; row++ {
		heat := feed + 0.3*rng.NormFloat64()
		if fault > 0 && row >= fault {
			heat += 2
		}
		feed = 0.95*feed + 0.3*rng.NormFloat64()
		level += 0.2 * (feed - outflow)
		outflow = 0.8 * level
		temperature += 0.2 * (heat - cooling)
		accumulated += temperature
		cooling = 1.5*temperature + 0.15*accumulated
		if row < 1 {
			continue
		}
		for column, deviation := range []float64{feed, level, outflow, temperature, cooling} {
			x.Set(row-1, column, operatingPoint[column]+deviation+sensorNoise*rng.NormFloat64())
		}
	}
	return x
}
