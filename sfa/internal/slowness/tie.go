package slowness

// Tie is the share of the best score within which another ties with it.
const Tie = 0.01

// Choose returns the index of the trial with the fewest dimensions among those that tie with the best score. Among equally
// large ones it takes the highest score, and then the first. There must be a trial.
func Choose[T any](trials []T, measure func(T) (score float64, dim int)) (chosen int) {
	best := 0.0
	for i, trial := range trials {
		if score, _ := measure(trial); score > best {
			chosen, best = i, score
		}
	}
	for i, trial := range trials {
		score, dim := measure(trial)
		chosenScore, chosenDim := measure(trials[chosen])
		if score >= (1-Tie)*best && (dim < chosenDim || dim == chosenDim && score > chosenScore) {
			chosen = i
		}
	}
	return chosen
}
