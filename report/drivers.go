package report

import (
	"github.com/lento/lento/inspect"
)

// sensitivity adds how much each input moves each feature.
func (s *slowPage) sensitivity(found *inspect.Sensitivity, linear bool) {
	if found == nil {
		s.note("Which inputs drive the features of a model of raw input can be told only from data.")
		return
	}
	quantity, caption := "effect", "How far each feature moves when one input alone rises by "
	if !linear {
		rows := "rows of the data"
		if s.found.Inputs == nil {
			rows = "Gaussian rows like those of training"
		}
		quantity = "sensitivity"
		caption = "The features are not linear, so this is the root mean square of their slopes over " + rows +
			": how far each moves when one input alone changes by "
	}
	switch found.Step {
	case inspect.DataDeviation:
		caption += "its standard deviation in this data."
	case inspect.TrainingDeviation:
		caption += "its standard deviation in training."
	case inspect.UnitStep:
		caption += "1. With data the step is a standard deviation, so that inputs in different units can be compared."
	}
	_, k := found.Slopes.Dims()
	f, remark := s.in.draw(profilesOf(found.Slopes, "feature", k), quantity, 0)
	s.add("inputs", "Which inputs drive each feature", caption+" Inputs that are nearly alike can have large effects that cancel."+
		firstOf(k, len(s.delta), "feature")+remark, f)
}

// correlations adds how each column goes with each feature in the sample.
func (s *slowPage) correlations() {
	table := s.found.Correlations
	if table == nil {
		return
	}
	current := *s.in
	current.delays, current.bound = 0, peak(table.RawMatrix().Data)
	f, remark := current.draw(profilesOf(table, "feature", inspect.MaxExplained), "correlation", 0)
	s.add("correlations", "Correlation with the inputs",
		"How closely each column follows each feature on this data. Columns that are alike all show here, but a dependence that "+
			"is not linear may not."+firstOf(inspect.MaxExplained, len(s.delta), "feature")+remark+sampleRemark(s.found.Inputs), f)
}
