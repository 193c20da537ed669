d <- read.csv("aircraft.csv")
X <- cbind(one = 1, load = d$load, experience = d$experience)
head(X, 2)
tail(X, 1)
solve(t(X) %*% X) %*% t(X) %*% d$damage
solve(crossprod(X), crossprod(X, d$damage))
A <- matrix(c(4, 1, 1, 3), 2, dimnames = list(c("a", "b"), c("a", "b")))
diag(A)
diag(2)
det(A)
chol(A)
eigen(A)$values
cov2cor(A)
solve(A, c(1, 2))
A["a", ]
A[, 2, drop = FALSE]
A[A > 3]
A[1, 2] <- 0
colnames(A) <- c("x", "y")
A
1:2 %*% 3:4
rowSums(A)
rbind(A, c = 5:6)
dim(t(1:3))
