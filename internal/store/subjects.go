package store

// Each subject has a view of its own, and a part of a transaction that adds its writes.

// TenantView reads tenants.
type TenantView struct{ v *View }

// TenantTx also writes them.
type TenantTx struct {
	TenantView
	tx *Tx
}

// Tenants returns the view of tenants.
func (v *View) Tenants() TenantView { return TenantView{v} }

// Tenants returns the transaction's part for tenants.
func (tx *Tx) Tenants() TenantTx { return TenantTx{TenantView{&tx.View}, tx} }

// UserView reads users.
type UserView struct{ v *View }

// UserTx also writes them.
type UserTx struct {
	UserView
	tx *Tx
}

// Users returns the view of users.
func (v *View) Users() UserView { return UserView{v} }

// Users returns the transaction's part for users.
func (tx *Tx) Users() UserTx { return UserTx{UserView{&tx.View}, tx} }

// TokenView reads tokens.
type TokenView struct{ v *View }

// TokenTx also writes them.
type TokenTx struct {
	TokenView
	tx *Tx
}

// Tokens returns the view of tokens.
func (v *View) Tokens() TokenView { return TokenView{v} }

// Tokens returns the transaction's part for tokens.
func (tx *Tx) Tokens() TokenTx { return TokenTx{TokenView{&tx.View}, tx} }

// AuditView reads the audit log.
type AuditView struct{ v *View }

// AuditTx also writes them.
type AuditTx struct {
	AuditView
	tx *Tx
}

// Audit returns the view of the audit log.
func (v *View) Audit() AuditView { return AuditView{v} }

// Audit returns the transaction's part for the audit log.
func (tx *Tx) Audit() AuditTx { return AuditTx{AuditView{&tx.View}, tx} }

// BlueprintView reads blueprints.
type BlueprintView struct{ v *View }

// BlueprintTx also writes them.
type BlueprintTx struct {
	BlueprintView
	tx *Tx
}

// Blueprints returns the view of blueprints.
func (v *View) Blueprints() BlueprintView { return BlueprintView{v} }

// Blueprints returns the transaction's part for blueprints.
func (tx *Tx) Blueprints() BlueprintTx { return BlueprintTx{BlueprintView{&tx.View}, tx} }

// DeploymentView reads deployments.
type DeploymentView struct{ v *View }

// DeploymentTx also writes them.
type DeploymentTx struct {
	DeploymentView
	tx *Tx
}

// Deployments returns the view of deployments.
func (v *View) Deployments() DeploymentView { return DeploymentView{v} }

// Deployments returns the transaction's part for deployments.
func (tx *Tx) Deployments() DeploymentTx { return DeploymentTx{DeploymentView{&tx.View}, tx} }

// InstanceView reads instances.
type InstanceView struct{ v *View }

// InstanceTx also writes them.
type InstanceTx struct {
	InstanceView
	tx *Tx
}

// Instances returns the view of instances.
func (v *View) Instances() InstanceView { return InstanceView{v} }

// Instances returns the transaction's part for instances.
func (tx *Tx) Instances() InstanceTx { return InstanceTx{InstanceView{&tx.View}, tx} }

// ExecutionView reads executions.
type ExecutionView struct{ v *View }

// ExecutionTx also writes them.
type ExecutionTx struct {
	ExecutionView
	tx *Tx
}

// Executions returns the view of executions.
func (v *View) Executions() ExecutionView { return ExecutionView{v} }

// Executions returns the transaction's part for executions.
func (tx *Tx) Executions() ExecutionTx { return ExecutionTx{ExecutionView{&tx.View}, tx} }

// QueueView reads queues.
type QueueView struct{ v *View }

// QueueTx also writes them.
type QueueTx struct {
	QueueView
	tx *Tx
}

// Queues returns the view of queues.
func (v *View) Queues() QueueView { return QueueView{v} }

// Queues returns the transaction's part for queues.
func (tx *Tx) Queues() QueueTx { return QueueTx{QueueView{&tx.View}, tx} }

// EventView reads events.
type EventView struct{ v *View }

// EventTx also writes them.
type EventTx struct {
	EventView
	tx *Tx
}

// Events returns the view of events.
func (v *View) Events() EventView { return EventView{v} }

// Events returns the transaction's part for events.
func (tx *Tx) Events() EventTx { return EventTx{EventView{&tx.View}, tx} }

// RevisionView reads revisions.
type RevisionView struct{ v *View }

// RevisionTx also writes them.
type RevisionTx struct {
	RevisionView
	tx *Tx
}

// Revisions returns the view of revisions.
func (v *View) Revisions() RevisionView { return RevisionView{v} }

// Revisions returns the transaction's part for revisions.
func (tx *Tx) Revisions() RevisionTx { return RevisionTx{RevisionView{&tx.View}, tx} }

// ScheduleView reads schedules.
type ScheduleView struct{ v *View }

// ScheduleTx also writes them.
type ScheduleTx struct {
	ScheduleView
	tx *Tx
}

// Schedules returns the view of schedules.
func (v *View) Schedules() ScheduleView { return ScheduleView{v} }

// Schedules returns the transaction's part for schedules.
func (tx *Tx) Schedules() ScheduleTx { return ScheduleTx{ScheduleView{&tx.View}, tx} }

// SecretView reads secrets.
type SecretView struct{ v *View }

// SecretTx also writes them.
type SecretTx struct {
	SecretView
	tx *Tx
}

// Secrets returns the view of secrets.
func (v *View) Secrets() SecretView { return SecretView{v} }

// Secrets returns the transaction's part for secrets.
func (tx *Tx) Secrets() SecretTx { return SecretTx{SecretView{&tx.View}, tx} }

// MailboxView reads mailboxes.
type MailboxView struct{ v *View }

// MailboxTx also writes them.
type MailboxTx struct {
	MailboxView
	tx *Tx
}

// Mailboxes returns the view of mailboxes.
func (v *View) Mailboxes() MailboxView { return MailboxView{v} }

// Mailboxes returns the transaction's part for mailboxes.
func (tx *Tx) Mailboxes() MailboxTx { return MailboxTx{MailboxView{&tx.View}, tx} }

// PolicyView reads policies.
type PolicyView struct{ v *View }

// PolicyTx also writes them.
type PolicyTx struct {
	PolicyView
	tx *Tx
}

// Policies returns the view of policies.
func (v *View) Policies() PolicyView { return PolicyView{v} }

// Policies returns the transaction's part for policies.
func (tx *Tx) Policies() PolicyTx { return PolicyTx{PolicyView{&tx.View}, tx} }

// indexView reads the lists that queries are answered from.
type indexView struct{ v *View }

func (v *View) index() indexView { return indexView{v} }
