# @package _global_
# Carlos and Rakshit 2016: all four tables, and both plots on the movie reviews.
sweeps:
  - data=r8,r52,newsgroups,imdb,trec model=naive_bayes,maxent,svm,bayes,bayes_pos
  - data=ring,dots,xor,s_curve model=gaussian_nb,gaussian_bayes
  - data=imdb model=bayes model.n_hidden=1,2,4,8,16,32
  - data=imdb model=naive_bayes,bayes split.train_size=500,2000,8000
