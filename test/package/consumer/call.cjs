module.exports = `bomber = factor(bomber, labels = c("A4", "A6"))
  glm(damage ~ bomber + load + experience, family = poisson)`;
