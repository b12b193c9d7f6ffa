//===- acl.h - Stand-in: starting and ending ACL ----------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACL_ACL_H
#define NSA_STAND_IN_ACL_ACL_H

#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

aclError aclInit(const char *configPath);
aclError aclFinalize(void);
const char *aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACL_ACL_H
