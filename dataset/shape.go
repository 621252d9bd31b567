package dataset

// ParseShape reads a shape as [Options.Shape] has it. The error is an [OptionError].
func ParseShape(text string) ([]int, error) {
	if text == "" {
		return nil, &OptionError{"shape", text, "give sizes joined by x, such as 15x30"}
	}
	s, err := parseOptions(Options{Shape: text})
	if err != nil {
		return nil, err
	}
	return s.shape, nil
}
