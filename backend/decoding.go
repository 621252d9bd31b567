package backend

// Decoding holds what the Gaussian decoder's loss needs besides products. Its log densities are a product already.
type Decoding interface {
	// CrossEntropy takes a column of scores for each sample: its log posteriors over the classes, plus any constant.
	// classes[0,t] is the row of sample t's true class. It sets loss[0,t] to the negative log posterior of that class, and
	// replaces the column by the derivative of that loss: the posteriors, less 1 for the true class. A posterior below
	// 1e-200 may become 0. The loss is NaN if the class is no row, or a score is NaN or +Inf. classes is dense.
	CrossEntropy(loss, scores, classes Matrix)
}

func (c *checked) CrossEntropy(loss, scores, classes Matrix) {
	n := scores.Cols
	if c.require("CrossEntropy", scores.Rows > 0, "there are no classes") &&
		c.admit("CrossEntropy", out(&loss, 1, n), out(&scores, scores.Rows, n), dense(&classes, 1, n)) {
		c.raw.CrossEntropy(loss, scores, classes)
	}
}
