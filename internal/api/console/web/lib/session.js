// The session itself is a cookie that scripts cannot read. This is who it stands for.

const ranks = ['viewer', 'operations', 'user', 'manager'];

export const session = {
  user: null,
  tenants: [],
  tenant: '',

  // expected spares a signed-out visitor a request that is sure to be refused.
  get expected() {
    return localStorage.getItem('signed-in') !== null;
  },

  expect() {
    localStorage.setItem('signed-in', '');
  },

  begin(user, tenants) {
    const preferred = [sessionStorage.getItem('tenant'), 'default_tenant'].find((name) => tenants.includes(name));
    Object.assign(this, { user, tenants, tenant: preferred ?? tenants[0] ?? '' });
    this.expect();
  },

  enter(tenant) {
    this.tenant = tenant;
    sessionStorage.setItem('tenant', tenant);
  },

  end() {
    this.user = null;
    localStorage.removeItem('signed-in');
    dispatchEvent(new Event('signedout'));
  },

  // has only decides what is offered. The daemon decides what is allowed.
  has(role) {
    return this.user.role === 'sys_admin' || ranks.indexOf(this.user.tenant_roles.direct[this.tenant]) >= ranks.indexOf(role);
  },
};
