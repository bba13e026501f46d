package value

// Strings returns the strings that v holds at any depth, keys aside.
func Strings(v any) (texts []string) {
	Transform(v, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			texts = append(texts, text)
		}
		return nil
	})
	return texts
}
