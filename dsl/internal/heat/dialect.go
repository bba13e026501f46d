package heat

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/internal/yaml"
)

// version orders the versions of HOT. The two of CFN come before them.
type version int

const (
	cfnHeat version = iota
	cfnAWS
	icehouse
	juno
	kilo
	liberty
	mitaka
	newton
	ocata
	pike
	queens
	rocky
	wallaby
)

// versions is by the key that states a version, and then by its value.
var versions = map[string]map[string]version{
	"heat_template_version": {
		"2013-05-23": icehouse,
		"2014-10-16": juno,
		"2015-04-30": kilo,
		"2015-10-15": liberty,
		"2016-04-08": mitaka,
		"2016-10-14": newton,
		"newton":     newton,
		"2017-02-24": ocata,
		"ocata":      ocata,
		"2017-09-01": pike,
		"pike":       pike,
		"2018-03-02": queens,
		"queens":     queens,
		"2018-08-31": rocky,
		"rocky":      rocky,
		"2021-04-16": wallaby,
		"wallaby":    wallaby,
	},
	"AWSTemplateFormatVersion":  {"2010-09-09": cfnAWS},
	"HeatTemplateFormatVersion": {"2012-12-12": cfnHeat},
}

func versionField(root *yaml.Node) yaml.Entry {
	for _, key := range slices.Sorted(maps.Keys(versions)) {
		if field := root.Find(key); field.Value != nil {
			return field
		}
	}
	return yaml.Entry{}
}

func (v version) isCFN() bool { return v < icehouse }

func (v version) hasConditions() bool { return v == cfnAWS || v >= newton }

var cfnKeys = map[string]string{
	"description":     "Description",
	"parameters":      "Parameters",
	"resources":       "Resources",
	"outputs":         "Outputs",
	"conditions":      "Conditions",
	"type":            "Type",
	"properties":      "Properties",
	"metadata":        "Metadata",
	"depends_on":      "DependsOn",
	"condition":       "Condition",
	"deletion_policy": "DeletionPolicy",
	"update_policy":   "UpdatePolicy",
	"value":           "Value",
	"default":         "Default",
	"hidden":          "NoEcho",
	"label":           "Label",
}

// key returns how the version spells one of HOT's keys.
func (v version) key(hot string) string {
	if v.isCFN() {
		return cfnKeys[hot]
	}
	return hot
}

// span is the versions that have a function. After last it has been removed,
// whereas before first its name is plain data.
type span struct{ first, last version }

var valueFunctions = map[string]span{
	"Ref": {
		cfnHeat,
		icehouse,
	},
	"Fn::GetAZs":          {cfnHeat, icehouse},
	"Fn::Join":            {cfnHeat, icehouse},
	"Fn::Split":           {cfnHeat, icehouse},
	"Fn::Replace":         {cfnHeat, icehouse},
	"Fn::Base64":          {cfnHeat, icehouse},
	"Fn::MemberListToMap": {cfnHeat, icehouse},
	"Fn::ResourceFacade":  {cfnHeat, icehouse},
	"Fn::Select":          {cfnHeat, kilo},
	"Fn::FindInMap":       {cfnHeat, cfnAWS},
	"Fn::GetAtt":          {cfnHeat, cfnAWS},
	"Fn::If":              {cfnAWS, cfnAWS},

	"get_param": {
		icehouse,
		wallaby,
	},
	"get_resource":        {icehouse, wallaby},
	"get_attr":            {icehouse, wallaby},
	"get_file":            {icehouse, wallaby},
	"list_join":           {icehouse, wallaby},
	"str_replace":         {icehouse, wallaby},
	"resource_facade":     {icehouse, wallaby},
	"repeat":              {kilo, wallaby},
	"digest":              {kilo, wallaby},
	"str_split":           {liberty, wallaby},
	"map_merge":           {mitaka, wallaby},
	"yaql":                {newton, wallaby},
	"map_replace":         {newton, wallaby},
	"if":                  {newton, wallaby},
	"filter":              {ocata, wallaby},
	"str_replace_strict":  {ocata, wallaby},
	"make_url":            {pike, wallaby},
	"list_concat":         {pike, wallaby},
	"list_concat_unique":  {pike, wallaby},
	"str_replace_vstrict": {pike, wallaby},
	"contains":            {pike, wallaby},
}

var conditionFunctions = map[string]span{
	"Ref":           {cfnAWS, cfnAWS},
	"Fn::FindInMap": {cfnAWS, cfnAWS},
	"Fn::Equals":    {cfnAWS, cfnAWS},
	"Fn::Not":       {cfnAWS, cfnAWS},
	"Fn::And":       {cfnAWS, cfnAWS},
	"Fn::Or":        {cfnAWS, cfnAWS},
	"get_param": {
		newton,
		wallaby,
	},
	"equals":   {newton, wallaby},
	"not":      {newton, wallaby},
	"and":      {newton, wallaby},
	"or":       {newton, wallaby},
	"yaql":     {pike, wallaby},
	"contains": {pike, wallaby},
}

func (v version) has(functions map[string]span, name string) bool {
	s, known := functions[name]
	return known && s.first <= v && v <= s.last
}

// removed tells whether an earlier version of HOT had the function.
func (v version) removed(name string) bool {
	s, known := valueFunctions[name]
	return known && s.last >= icehouse && v > s.last
}
