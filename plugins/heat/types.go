package heat

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

var (
	//go:embed types/heat.yaml
	heatTypes string
	//go:embed types/nova.yaml
	novaTypes string
	//go:embed types/neutron.yaml
	neutronTypes string
	//go:embed types/cinder.yaml
	cinderTypes string
	//go:embed types/octavia.yaml
	octaviaTypes string
	//go:embed types/aws.yaml
	awsTypes string
	//go:embed types/cfn.yaml
	cfnTypes string
)

// typeFiles returns the schemas of the resource types.
func typeFiles() (files []plan.TypeFile) {
	for _, source := range []string{heatTypes, novaTypes, neutronTypes, cinderTypes, octaviaTypes, awsTypes, cfnTypes} {
		files = append(files, plan.TypeFile{Package: plan.ResourceTypes, Source: source})
	}
	return files
}
